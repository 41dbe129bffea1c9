"""Each view, as a change to the picture."""

from PIL.Image import Image, Transpose

from coldshot.encoders.views import View

# A mirror follows the preprocessing where it can, since the model's crop may be off centre. These are its axes.
MIRROR_AXES = {View.FLIPPED: -1, View.UPSIDE_DOWN: -2}
TURNS = {
    View.FLIPPED: Transpose.FLIP_LEFT_RIGHT,
    View.UPSIDE_DOWN: Transpose.FLIP_TOP_BOTTOM,
    View.ROTATED: Transpose.ROTATE_90,
}


def perturb(image: Image, view: View) -> Image:
    if view is View.CROPPED:
        left, top = image.width // 10, image.height // 10
        return image.crop((left, top, image.width - left, image.height - top))
    return image.transpose(TURNS[view])
