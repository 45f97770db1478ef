"""The default experiment on the real files, from servers on this machine that misbehave."""

import pandas as pd
import pytest
import yaml
from counties.sources.loopback import Answer, redirected
from counties.sources.mirrors import CONFIGS, ROOT
from support import command

pytestmark = pytest.mark.slow

GRID = "tasks=[forecast] test_years=1 window=3 encodings=[none] models=[cart] seeds=[0]"
PRICES = CONFIGS["zillow_sale_price"]["files"][0]["name"]


@pytest.fixture
def run(publisher, copy, tmp_path):
    """Returns the terminal's text and the report's. No request can leave this machine."""
    (tmp_path / "conf/source").mkdir(parents=True)
    for name, source in redirected(CONFIGS, publisher, copy).items():
        (tmp_path / f"conf/source/{name}.yaml").write_text(yaml.safe_dump(source))
    proxies = dict.fromkeys(["http_proxy", "https_proxy"], copy.url) | {"no_proxy": "127.0.0.1"}

    def run(overrides=""):
        options = [f"results={tmp_path}", f"conf={tmp_path}/conf", f"set={GRID} {overrides}"]
        shown = command("snakemake", "--config", *options, cwd=ROOT, env=proxies).stdout
        outlook = pd.read_csv(tmp_path / "current/outlook.csv")
        assert len(outlook) > 1000 and set(outlook["target_month"]) == {"2027-05"}
        return " ".join(shown.split()), (tmp_path / "current/report.html").read_text()

    return run


def test_it_waits_for_a_busy_server_and_goes_on_without_what_is_refused(
    run, publisher, copy, real_data
):
    publisher.folder = real_data / "mirror"
    refused = ["fred_prime", "fred_mortgage", "fred_cpi", "zillow_rent"]
    refused += ["county_shapes", "state_shapes"]
    copy.answers["*"] = [403]
    publisher.answers = {CONFIGS[name]["files"][0]["name"]: [403] for name in refused}
    busy = Answer(429, b"", (("Retry-After", 40),))
    publisher.answers[PRICES] = [busy, (publisher.folder / PRICES).read_bytes()]
    census = (publisher.folder / "co-est2025-alldata.csv").read_bytes()
    other = census.replace(b"\r\n", b"\n") if b"\r\n" in census else census.replace(b"\n", b"\r\n")
    publisher.answers["co-est2025-alldata.csv"] = [other]

    for text in run("task.forecast.drop=[]"):
        assert all(f"{name} (publisher: 403" in text for name in refused)
        assert "copy stands in" not in text and "of census_population" not in text
    first, second = (
        t for n, t in zip(publisher.asked, publisher.times, strict=True) if n == PRICES
    )
    assert second - first >= 40 and publisher.most <= 2


def test_copies_stand_in_while_the_publisher_is_down(run, publisher, copy, real_data):
    publisher.answers["*"], copy.folder = [503], real_data / "mirror"
    for text in run():
        assert "copy stands in" in text and "zillow_sale_price, which runs to 2026-05" in text
    assert "MPRIME.csv" not in publisher.asked + copy.asked

    publisher.answers, publisher.folder, copied = {}, copy.folder, len(copy.asked)
    assert not any("copy stands in" in text for text in run())
    assert len(copy.asked) == copied
