"""Give whole numbers that act as codes, such as a shop's number, a category's encoding as well."""

from harness import Stage, When
from harness.space.encoders import TARGET_ENCODER
from harness.space.openings import Additional

stage = Stage(
    on="coded",
    order=20,
    options={"none": None, "target": TARGET_ENCODER},
    first=[Additional(encode_numbers=When(lambda data: data.coded, "target"))],
)
