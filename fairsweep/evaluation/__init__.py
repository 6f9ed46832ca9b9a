"""From scores to metrics. Only this layer reads test labels."""
