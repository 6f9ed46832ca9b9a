"""One seed: fit, save, score, post-process and measure."""
