import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pybandit.experiments.experiment import read_experiment

from support.experiment_files import REPLAY_TOML, SIMULATION_TOML
from support.fuzzing import SuccessCounter, make_hypothesis_settings

# A valid value for every key of the file, and for every key of its [log] table.
TOP_LEVEL_VALUES = {"environment": "BernoulliBandit([0.5])", "policies": ["UCB1"], "log": {}}
TOP_LEVEL_VALUES |= {"horizon": 5, "runs": 2, "seed": 2, "floor": 0.1, "checkpoints": 2}
LOG_VALUES = {"file": "clicks.csv", "action": "city", "reward": "p", "propensity": "uniform"}
LOG_VALUES |= {"context": ["city", "p"], "categorical": ["city"], "standardize": True}
LOG_VALUES |= {"max_categories": 1, "arms": ["b", "a"], "top_arms": 2, "available": "item"}
LOG_VALUES |= {"order_by": "click", "decimal": "."}
VALID_VALUES = TOP_LEVEL_VALUES | LOG_VALUES
ARBITRARY_VALUES = st.one_of(
    st.recursive(
        st.sampled_from(
            [0, 1, 2, -1, 0.5, 10**30, True, False, "", "p", "city", "UCB1", "\0", "~a"]
        ),
        lambda inner: st.lists(inner, max_size=2),
        max_leaves=3,
    ).map(json.dumps),
    st.sampled_from(["nan", "inf", "{}", "{a = 1}", "2020-01-01", "0x" + "f" * 5000]),
    st.text(max_size=5),
)


@st.composite
def generate_edited_files(draw):
    """Set one key of a valid file. Some edits use a valid value in the correct table."""
    key = draw(st.sampled_from(list(VALID_VALUES)))
    text = draw(st.sampled_from([SIMULATION_TOML, REPLAY_TOML]))
    if draw(st.booleans()):
        value, at_end = draw(ARBITRARY_VALUES), draw(st.booleans())
    else:
        value, at_end = json.dumps(VALID_VALUES[key]), key in LOG_VALUES
        text = REPLAY_TOML if at_end else text
    lines = [line for line in text.splitlines() if not line.startswith(f"{key} =")]
    lines.insert(len(lines) if at_end else 0, f"{key} = {value}")
    return "\n".join(lines)


@pytest.mark.slow
def test_edited_experiment_file_runs_or_raises_input_error(tmp_path):
    (tmp_path / "clicks.csv").write_text("item,click,city,p\n" + "a,1,Hue,0.5\nb,0,Vinh,0.5\n" * 3)
    counter = SuccessCounter()

    @make_hypothesis_settings(200)
    @given(generate_edited_files())
    def run_file(text):
        (path := tmp_path / "edited.toml").write_text(text, "utf-8")
        with counter.record_input_error():
            assert "Policy" in str(read_experiment(path).run("numpy"))

    run_file()
    counter.assert_share(0.09)
