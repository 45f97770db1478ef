"""The comparison as one would script it without catgrid: python practitioner.py TABLE OUT

Three encodings by four models in one process. Each encoding is computed once per stage, and each
cell is validated and then refitted. The boosters get catgrid's own settings.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import torch
import yaml
from catboost import CatBoostRegressor
from fastai.tabular.all import (
    Categorify,
    Normalize,
    RegressionBlock,
    TabularPandas,
    set_seed,
    tabular_learner,
)
from scipy import sparse
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import OneHotEncoder, TargetEncoder
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor

CATEGORIES = ["county", "metro", "state", "division", "region", "month"]
CONF = Path(__file__).parents[1] / "conf" / "model"
XGB, CAT, MLP, CART = (
    yaml.safe_load((CONF / f"{name}.yaml").read_text())
    for name in ("xgboost", "catboost", "mlp", "cart")
)


def standardised(frame, train):
    """The numbers with medians for missing values, on the training rows' scale."""
    numbers = train.drop(columns=CATEGORIES)
    scaled = (frame[list(numbers)].fillna(numbers.median()) - numbers.mean()) / numbers.std()
    return frame.assign(**scaled.fillna(0))


def learner(train, y, categories, one_hot=False):
    """Normalising a rare level's indicator divides by almost zero, so one-hot goes without."""
    set_seed(0)
    numbers = [name for name in train if name not in categories]
    table = TabularPandas(
        train.assign(y=y),
        [] if one_hot else [Categorify, Normalize],
        categories,
        numbers,
        "y",
        RegressionBlock(),
    )
    loaders = table.dataloaders(bs=MLP["batch_size"])
    learn = tabular_learner(loaders, layers=MLP["hidden"], config={"bn_cont": not one_hot})
    with learn.no_bar(), learn.no_logging():
        learn.fit_one_cycle(MLP["epochs"], MLP["learning_rate"])
    return learn


def network_predictions(learn, frame):
    with learn.no_bar():
        return learn.get_preds(dl=learn.dls.test_dl(frame))[0].numpy().ravel()


def looked_up(learn, frame):
    codes = torch.tensor(learn.dls.test_dl(frame).cats.to_numpy(np.int64))
    return np.hstack([table(codes[:, j]).detach() for j, table in enumerate(learn.model.embeds)])


def encodings(train, y, new):
    """By name: the two matrices, and the network that the encoding was trained with, if any."""
    numbers = [frame.drop(columns=CATEGORIES).to_numpy(np.float32) for frame in (train, new)]
    one_hot = OneHotEncoder(handle_unknown="ignore", dtype=np.float32).fit(train[CATEGORIES])
    blocks = [one_hot.transform(frame[CATEGORIES]) for frame in (train, new)]
    yield "one_hot", [sparse.hstack(p, "csr") for p in zip(numbers, blocks, strict=True)], None
    learn = learner(train, y, CATEGORIES)
    blocks = [looked_up(learn, frame) for frame in (train, new)]
    yield "embedding", [np.hstack(pair) for pair in zip(numbers, blocks, strict=True)], learn
    means = TargetEncoder(target_type="continuous")
    blocks = [means.fit_transform(train[CATEGORIES], y), means.transform(new[CATEGORIES])]
    yield "target_stat", [np.hstack(p, dtype="f") for p in zip(numbers, blocks, strict=True)], None


def boosters(X, y, X_new, y_val, trees):
    """With validation targets they stop early; the refit gets the trees that this chose."""
    stop = y_val is not None
    xgboost = XGBRegressor(
        n_estimators=trees.get("xgboost", XGB["n_trees"]),
        max_depth=XGB["depth"],
        learning_rate=XGB["learning_rate"],
        max_bin=XGB["max_bins"],
        min_child_weight=XGB["min_leaf"],
        reg_lambda=XGB["l2"],
        colsample_bynode=XGB["colsample"],
        early_stopping_rounds=XGB["patience"] if stop else None,
    ).fit(X, y, eval_set=[(X_new, y_val)] if stop else None, verbose=False)
    catboost = CatBoostRegressor(
        iterations=trees.get("catboost", CAT["n_trees"]),
        depth=CAT["depth"],
        learning_rate=CAT["learning_rate"],
        border_count=CAT["max_bins"] - 1,
        l2_leaf_reg=CAT["l2"],
        rsm=CAT["colsample"],
        thread_count=torch.get_num_threads(),
        allow_writing_files=False,
        verbose=False,
    ).fit(X, y, eval_set=(X_new, y_val) if stop else None, early_stopping_rounds=CAT["patience"])
    if stop:
        trees |= {"xgboost": xgboost.best_iteration + 1, "catboost": catboost.tree_count_}
    return {"xgboost": xgboost.predict(X_new), "catboost": catboost.predict(X_new)}


def stage(train, y, new, y_val, trees):
    train, new = standardised(train, train), standardised(new, train)
    for name, (X, X_new), learn in encodings(train, y, new):
        predicted = boosters(X, y, X_new, y_val, trees.setdefault(name, {}))
        tree = DecisionTreeRegressor(max_depth=CART["depth"], min_samples_leaf=CART["min_leaf"])
        predicted["cart"] = tree.fit(X, y).predict(X_new)
        if learn is None:
            dense = [pd.DataFrame(m.toarray() if sparse.issparse(m) else m) for m in (X, X_new)]
            dense = [frame.add_prefix("x") for frame in dense]
            network = learner(dense[0], y, [], one_hot=name == "one_hot")
            predicted["mlp"] = network_predictions(network, dense[1])
        else:
            predicted["mlp"] = network_predictions(learn, new)
        yield from (((name, model), values) for model, values in predicted.items())


def main(path, out):
    table = pd.read_csv(path)
    test, y = (table.pop("part") == "test").to_numpy(), table.pop("log_price").to_numpy()
    centre, spread = y[~test].mean(), y[~test].std()
    y = (y - centre) / spread
    inner, val = train_test_split(np.flatnonzero(~test), test_size=0.2, random_state=0)
    trees, errors = {}, {}
    stages = {"val_rmse": (inner, val), "rmse": (np.flatnonzero(~test), np.flatnonzero(test))}
    for metric, (seen, new) in stages.items():
        y_val = y[new] if metric == "val_rmse" else None
        found = stage(table.iloc[seen], y[seen], table.iloc[new], y_val, trees)
        errors[metric] = {cell: spread * np.sqrt(np.mean((p - y[new]) ** 2)) for cell, p in found}
    pd.DataFrame(errors).rename_axis(["encoding", "model"]).to_csv(out)


if __name__ == "__main__":
    main(*sys.argv[1:])
