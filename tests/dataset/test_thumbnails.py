import pyarrow as pa

from coldshot.dataset import thumbnails
from coldshot.dataset.thumbnails import make_thumbnails, read_thumbnails
from coldshot.encoders.inspecting import inspect
from coldshot.hashing import hash_bytes
from coldshot.sources.opening import Origin
from coldshot.sources.thumbnail import thumbnail
from coldshot.store.dvc.cache import Cached
from coldshot.store.outputs.names import THUMBNAILS
from coldshot.store.outputs.tables import write_table
from samples import encoded, picture
from special_pictures import white_logo


def test_only_those_of_changed_pictures_are_made_again_and_only_once(tmp_path, monkeypatch, capsys):
    files = [encoded(picture(0)), encoded(white_logo()), encoded(picture(1), "JPEG", progressive=True)[:-2], b"bad"]
    (source := tmp_path / "images").mkdir()
    for number, data in enumerate(files):
        (source / f"{number}.png").write_bytes(data)
    found, output = dict(inspect(hash_bytes(data), data, "") for data in files), tmp_path / "thumbnails"
    manifest, old = pa.table({"sha256": [*found], "scored": [True] * 4}), [b"photo", b"all white", b"", b""]
    write_table(output / THUMBNAILS, pa.table({"sha256": [*found], "picture": old}))
    monkeypatch.setattr(thumbnails, "earlier_outputs", lambda _: [Cached(output, {THUMBNAILS: output / THUMBNAILS})])

    def made(folder):
        make_thumbnails(manifest, Origin(str(folder)), found, {}, output)
        return [read_thumbnails(output)[sha256] for sha256 in found]

    assert made(tmp_path / "absent") == old
    assert made(source) == made(source) == [b"photo", thumbnail(files[1]), thumbnail(files[2]), b""]
    assert capsys.readouterr().out == f"{output}: 2 new, 2 kept\n"
