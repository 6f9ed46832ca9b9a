_target_: diffusion.Diffusion
name: diffusion
width: 16
steps: 3
restart: 0.2
