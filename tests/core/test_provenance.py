import pytest

from catgrid.core import provenance


@pytest.mark.parametrize(
    ("flags", "told"),
    [("avx avx2 avx512f", "Chip with AVX-512,"), ("avx avx2", "Chip with AVX2,"), ("sse", "Chip,")],
)
def test_processors_of_one_name_are_told_apart_by_their_vectors(flags, told, tmp_path, monkeypatch):
    (info := tmp_path / "cpuinfo").write_text(f"model name\t: Chip\nflags\t\t: fpu {flags}\n")
    monkeypatch.setattr(provenance, "CPU_INFO", info)
    assert provenance.hardware().startswith(told)
