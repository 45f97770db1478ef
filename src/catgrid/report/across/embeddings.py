"""Whether the embeddings that a network learned help trees."""

import numpy as np
import pandas as pd

from catgrid.engine.record import Cell
from catgrid.report import terms, wording
from catgrid.report.across import changes
from catgrid.report.across.changes import Finding, change, said
from catgrid.report.across.evidence import BOOSTED, FORESTS, SINGLE, Evidence
from catgrid.report.document import Answer, Section
from catgrid.report.wording import label, listed

EFFECTS = {-1: "help", 1: "hurt", 0: "make no clear difference to"}


def embeddings(evidence: Evidence) -> Finding | None:
    trees = {f: ms for f, ms in evidence.families.items() if f in (SINGLE, FORESTS, BOOSTED)}
    verdicts, sentences, rows, last = [], [], dict[str, pd.Series](), ""
    for rival in dict.fromkeys([evidence.reference, evidence.target_means]):
        gaps = {f: g for f in trees if len(g := evidence.versus("embedding", rival, trees[f]))}
        if not gaps or rival == "embedding":
            continue
        name, last = terms.encoding(rival), list(gaps)[-1]
        parts = {
            verb: [f for f in gaps if change(gaps[f]).sign == s] for s, verb in EFFECTS.items()
        }
        verdict = ", and ".join(f"{verb} {listed(names)}" for verb, names in parts.items() if names)
        verdicts.append(f"Against {name}, embeddings {verdict}.")
        sentences.append(f"For {last} they are {said(gaps[last], name)}.")
        rows |= {f"{label(family)}, against {name}": found for family, found in gaps.items()}
    if not rows:
        return None
    times = evidence.logs_of("costs", "encode_s") - evidence.logs_of("costs", "fit_s")
    if np.isfinite(ratio := np.exp(times.mean().get(Cell("embedding", trees[last][0]), np.nan))):
        ratio = wording.number(ratio, 2)
        sentences.append(f"Learning them takes {ratio} times as long as fitting the {last}.")
    lead = (
        "A network is trained on the training rows, and learns a few numbers for each level: its "
        "embedding. The trees then get those numbers in place of the category."
    )
    title = "Trees with a network’s embeddings"
    chart = changes.ranges("embeddings", title, changes.LOWER_IS_BETTER, rows)
    answer = Answer("Embeddings", verdicts[0], verdicts[1:] + sentences)
    return answer, Section("Do a network’s embeddings help trees?", [lead, chart])
