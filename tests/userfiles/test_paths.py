import pytest

from coldshot.userfiles.paths import PathIndex

PATHS = ["test/cat/1.jpg", "train/cat/1.jpg", "test/dog/é 2.PNG", "loose.jpg"]


def meant(*written, own=False):
    return [[PATHS[place] for place in places] for places in PathIndex(PATHS, own).match(written)]


@pytest.mark.parametrize(
    "written",
    [
        "./test//dog/é 2.PNG",
        "test\\dog\\e\u0301  2.PNG",
        "é 2",
        "dog/É 2.png",
        "D:\\sets\\test\\dog\\é 2.PNG",
        "/home/ann/originals/é 2.PNG",
        "s3://bucket/dog/%C3%A9%202.PNG?sig=1",
        "/data/local-files/?d=test%2Fdog/%C3%A9%202.PNG",
        "http://127.0.0.1:8080/data/upload/3/09af31bc-é 2.PNG",
    ],
)
def test_one_image_however_its_path_is_written(written):
    assert meant(written) == [[PATHS[2]]]


def test_a_path_is_not_taken_for_another_folders():
    assert meant("val/cat/1.jpg", "val/loose.jpg") == [[], []]
    assert meant("val/cat/1.jpg", "val/loose.jpg", own=True) == [[], ["loose.jpg"]]
    assert meant("loose.jpg", "é 2") == [["loose.jpg"], []]
    assert meant("/x/dog/é 2.PNG", "/x/owl/é 2.PNG") == [[PATHS[2]], []]
    assert meant("1.jpg") == [PATHS[:2]]
