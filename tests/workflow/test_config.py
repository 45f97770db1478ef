from contextlib import nullcontext
from inspect import signature
from pkgutil import resolve_name
from types import SimpleNamespace

import pytest
import yaml
from hydra import initialize
from hydra.core.global_hydra import GlobalHydra
from support import ROOT, sales

from catgrid.cli.arguments import split_arguments
from catgrid.core.errors import CatgridError
from catgrid.core.files import write_json
from catgrid.engine.build import build_model
from catgrid.engine.recipe import Recipe
from catgrid.workflow import validate
from catgrid.workflow.compose import available, resolve
from catgrid.workflow.planning import make_plan
from catgrid.workflow.request import Request
from catgrid.workflow.resources import Demand


def plan(tmp_path, overrides="", table=None, **options):
    options = {"experiment": "demo", "results": str(tmp_path), "set": overrides} | options
    return make_plan(Request.from_options(options, table=table or {}), spread=True)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("seed=1", "Did you mean 'seeds'"),
        ("model.mlp.epoch=3", "Did you mean 'epochs'"),
        ("model.mlp.epochs=many", "epochs is 'many', but must be a whole number"),
        ("model.xgboost.learning_rate=-1", "learning_rate is -1"),
        ("+model.cart.leaves=3", "leaves"),
        ("encoding.embedding.width=0", "width is 0"),
        ("models=[xgbost]", "Did you mean 'xgboost'"),
        ("models=mlp", "must be a list"),
        ("models=[]", "must be a list"),
        ("model=mlp", "as a list"),
        ("seeds=[0,0]", "twice"),
        ("seeds=[a]", "seeds is"),
        ("device=tpu", "one of cpu, cuda"),
        ("task.table.scale=cubic", "task.table.scale"),
        ("+tuen=3", "Did you mean 'tune'"),
        ("+task.table.haf_life=3", "Did you mean 'half_life'"),
        ("report.kind=foo", "one of grid"),
        ("~models", "must be a list"),
        ("model.cart.search.l2.low=1000", "a low below its high"),
        ("+model.cart.search.leaves={low:1,high:2}", "leaves"),
        ("model.oblivious.depth=20", "depth is 20"),
        ("model.mpl.epochs=3", "Did you mean 'mlp'"),
        ("folds=1", "folds is 1"),
        ("folds=two", "folds: Value 'two'"),
        ("seeds=[0", "cannot be read"),
        ("encodings=[saved_embedding]", "There is no file"),
    ],
)
def test_a_bad_override_is_refused_before_anything_is_written(tmp_path, override, message):
    with pytest.raises(CatgridError, match=message):
        plan(tmp_path, f"encodings=[embedding] {override}", {"target": "y"}, experiment="compare")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"results": 202401}, "Quote it"),
        ({"set": {"+x": 1}}, "Quote it"),
        ({"miror": "x"}, "Did you mean 'mirror'"),
        ({"seeds": [0]}, "inside set"),
        ({"experiment": "studdy"}, "Did you mean 'study'"),
        ({"mirror": "/no/such/folder"}, "neither a folder nor a URL"),
    ],
)
def test_a_bad_option_is_refused(config, message):
    with pytest.raises(CatgridError, match=message):
        make_plan(Request.from_options(config))


@pytest.mark.parametrize(
    ("overrides", "device"),
    [
        ("", "cpu"),
        ("models=[cart] encodings=[one_hot]", "cpu"),
        ("models=[cart,xgboost] encodings=[one_hot]", "cuda"),
        ("models=[cart] encodings=[embedding]", "cuda"),
    ],
)
def test_a_gpu_is_asked_for_only_if_something_can_use_it(tmp_path, overrides, device):
    made = plan(tmp_path, f"device=cuda {overrides}", {"target": "price"}, experiment="compare")
    assert made.config.device == device


def test_overrides_split_only_at_spaces_outside_brackets_and_quotes():
    request = Request.from_options({"set": "models=[cart, mlp]  report.title='A b' +x={a: [1, 2]}"})
    assert request.overrides == ["models=[cart, mlp]", "report.title='A b'", "+x={a: [1, 2]}"]


def test_the_command_line_separates_options_overrides_and_flags():
    options, flags = split_arguments(["experiment=demo", "--cores", "2", "tune=3", "set=a=1 b=2"])
    assert options == {"experiment": "demo", "set": "tune=3 a=1 b=2"} and flags == ["--cores", "2"]


def test_every_shipped_and_example_model_and_encoding_builds(tmp_path):
    conf = str(ROOT / "examples/conf")
    models, encodings = (available(Request(conf=conf), group) for group in ("model", "encoding"))
    del encodings["saved_embedding"]
    made = plan(
        tmp_path, f"models=[{','.join(models)}] encodings=[{','.join(encodings)}]", conf=conf
    )
    runs = [
        run for job in made.jobs["train"].values() for runs in job.runs.values() for run in runs
    ]
    assert len(runs) == len(models) * len(encodings) * 2 * 2


@pytest.mark.parametrize("name", ["current", "study", "trees", "cardinality", "ablation"])
def test_every_county_experiment_is_valid_and_leaves_2019_alone(tmp_path, name):
    made = plan(tmp_path, experiment=name)
    for entry in made.config.model.values():
        build_model(Recipe.of({}, entry))
    assert made.jobs["train"] and (name == "current" or max(made.config.test_years) <= 2018)


def test_a_users_column_name_is_never_interpolated(tmp_path):
    sales().to_csv(tmp_path / "t.csv")
    table = {"path": str(tmp_path / "t.csv"), "target": "${oc.env:HOME}"}
    made = plan(tmp_path, experiment="compare", table=table)
    assert made.config.task["table"].table.target == "${oc.env:HOME}"


def test_cluster_requests_grow_with_the_data_and_on_a_retry(tmp_path):
    made = plan(tmp_path, "device=cuda slurm.account=lab slurm.gpu_partition=gpu")
    demand, job = Demand(made), next(iter(made.jobs["train"]))
    asked = []
    for rows in (10**4, 10**6):
        size = {"rows": rows, "numbers": 30, "categories": 6, "levels": 1000, "outputs": 1}
        write_json(made.shape("level"), size)
        asked.append([demand.memory("train", job, 1), demand.minutes("train", job, 1)])
    assert all(small * 2 < large for small, large in zip(*asked, strict=True))
    assert demand.memory("train", job, 2) == 2 * asked[1][0]
    assert demand.slurm("train") == {"slurm_account": "lab", "slurm_partition": "gpu", "gpu": 1}
    assert demand.slurm("report") == {"slurm_account": "lab"}


@pytest.mark.parametrize("network", ["mlp", "net"])
def test_a_cluster_starts_with_the_network_that_embeddings_come_from(tmp_path, network):
    grid = f"models=[cart,mlp,net] encoding.embedding.network=${{model.{network}}}"
    made = plan(tmp_path, grid, {"target": "y"}, experiment="compare")
    first = {name.split("-")[1] for name in made.jobs["train"] if Demand(made).priority(name)}
    assert first == {network}


def test_flags_keep_their_own_pairs_and_a_misspelled_one_is_named():
    options, flags = split_arguments(["--set-threads", "train=1", "-n", "experiment=demo", "a=1"])
    assert options == {"experiment": "demo", "set": "a=1"} and len(flags) == 3
    with pytest.raises(CatgridError, match="Did you mean '--split-column'"):
        split_arguments(["--split_column", "x"], ["--split-column"])


def test_a_misspelled_flag_gets_only_the_commands_own():
    with pytest.raises(CatgridError, match=r"--metrc. Known: '--target', '--out', '--cores'"):
        split_arguments(["--metrc", "mae"], ["file", "--target", "--out"])


def test_a_table_has_no_outlook(tmp_path):
    sales().to_csv(tmp_path / "t.csv")
    table = {"path": str(tmp_path / "t.csv"), "target": "price"}
    with pytest.raises(CatgridError, match="catgrid predict"):
        plan(tmp_path, "outlook=true", table, experiment="compare")


def test_a_plug_in_may_ask_for_every_core(tmp_path):
    (tmp_path / "model").mkdir()
    entry = "_target_: sklearn.ensemble.RandomForestRegressor\nn_jobs: -1\n"
    (tmp_path / "model/forest.yaml").write_text(entry)
    made = plan(tmp_path, "models=[forest] model.forest.max_depth=3", conf=str(tmp_path))
    assert build_model(Recipe.of({}, made.config.model["forest"])).regressor.max_depth == 3


def test_no_yaml_file_repeats_a_default_of_its_class():
    for path in (*ROOT.glob("conf/model/*"), *ROOT.glob("conf/encoding/*")):
        entry = yaml.safe_load(path.read_text())
        settings = (
            signature(resolve_name(entry["_target_"])).parameters if "_target_" in entry else {}
        )
        assert not [key for key in settings if key in entry and settings[key].default == entry[key]]


def test_composing_leaves_the_callers_hydra_alone(tmp_path):
    with initialize(version_base="1.3", config_path=None):
        theirs = GlobalHydra.instance().hydra
        plan(tmp_path)
        assert GlobalHydra.instance().hydra is theirs


@pytest.mark.parametrize(("age", "refused"), [(15, True), (300, False), (0, False)])
def test_a_slurm_that_forgets_jobs_between_polls_is_refused(monkeypatch, age, refused):
    monkeypatch.setattr(validate, "_output", lambda *_: f"MinJobAge               = {age} sec")
    with pytest.raises(CatgridError, match="sacct") if refused else nullcontext():
        validate.check_polling()


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("model.oblivious.depth=20", "depth is 20"),
        ("models=[cart] model.xgboost.depth=-3", "depth is -3"),
        ("test_years=[2018]", "test_years is for the county experiments"),
        ("task.level.scale=log", "task.level.scale is for the county experiments"),
        ("task.table.half_life=90", "needs --time"),
        ("+task.table.data.foo=1", "no setting task.table.data.foo"),
        ("model.frugal.depth=3", r"add 'models=\[frugal\]'"),
    ],
)
def test_no_setting_of_a_comparison_is_ignored(tmp_path, overrides, message):
    with pytest.raises(CatgridError, match=message):
        plan(tmp_path, overrides, {"target": "price"}, experiment="compare")


@pytest.mark.parametrize(
    ("own", "overrides", "taken"),
    [
        ("seeds: [3]", [], True),
        ("folds: 10", [], False),
        ("task: {table: {split: {folds: 10}}}", [], False),
        ("seeds: [3]", ["task.table.split.folds=5"], False),
        ("folds: 10\nshortcuts: true", [], True),
    ],
)
@pytest.mark.parametrize("base", ["quick", "default"])
def test_folds_that_are_set_anywhere_turn_an_efforts_shortcuts_off(
    tmp_path, base, own, overrides, taken
):
    (tmp_path / "effort").mkdir()
    text = f"# @package _global_\ndefaults: [{base}, _self_]\n{own}"
    (tmp_path / "effort/mine.yaml").write_text(text)
    request = Request("compare", conf=str(tmp_path), overrides=overrides, effort="mine")
    assert resolve(request).task["table"].shortcuts is taken


def test_a_tasks_own_settings_apply_to_it_alone_and_yield_to_the_users(tmp_path):
    own = "{model:{cart:{depth:3,l2:9,patience:5,min_leaf:7}},"
    own += "encoding:{embedding:{network:{epochs:4,mask:0.3}}}}"
    (tmp_path / "experiment").mkdir()
    (tmp_path / "experiment/mine.yaml").write_text(
        "# @package _global_\ndefaults: [demo, _self_]\nmodel: {cart: {l2: 4}}"
    )
    overrides = f"++task.level.settings={own} model.cart.depth=5 model.cart.patience=2"
    made = plan(tmp_path, overrides + " model.mlp.epochs=2", experiment="mine", conf=str(tmp_path))
    grid = made.grid.suited(SimpleNamespace(config=made.config.task["level"]))
    cart, network = grid.models["cart"], grid.encodings["embedding"]["network"]
    assert [cart[name] for name in ("depth", "l2", "patience", "min_leaf")] == [5, 4, 2, 7]
    assert (network["epochs"], network["mask"]) == (2, 0.3)
    assert "min_leaf" not in made.grid.models["cart"]
