# %% question
# An image of two pure red pixels lies as (height, width, colour). It is viewed as (colour, height,
# width). What is in the red plane?
# %% options
# - `[255, 255]`: That needs `permute(2, 0, 1)`, which changes the strides. `view` keeps the order
#   of the elements.
# - `[255, 0]`: `view` cuts the same six numbers into three planes, so the first plane gets the
#   first pixel's red and green. The shape is right, and nothing fails.
# - an error: Both shapes have six elements, which is all that `view` asks.
# %% code
import torch

image = torch.tensor([[[255, 0, 0], [255, 0, 0]]])
planes = image.view(3, 1, 2)
print(planes[0].flatten().tolist())
