import json
from pathlib import Path

import jsonschema
import pytest
from support import ROOT, SMALL, check, job, refusal, tft


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"data": {"database": "x"},}', "not valid JSON at line 1"),
        ('{"horizon": 1, "horizon": 2}', "duplicate"),
        ("[" * 100000, "maximum parsing depth"),
        ("[]", "must be an object"),
        ("{}", "names no database"),
        ('{"lookbak": 5}', 'did you mean "lookback"'),
        ('{"epochs": 5}', 'did you mean "training.epochs"'),
        ('{"Training": {}}', 'did you mean "training"'),
        ('{"model": {"hiden": 5}}', 'did you mean "model.hidden"'),
        ('{"training": {"lr": 5}}', "the manual lists them"),
        ('{"horizon": 0}', "from 1 to 1000, not 0"),
        ('{"quantiles": [0.9, 0.1]}', "a rising list"),
        ('{"target": {"kind": "prise"}}', '"price", "volatility", "value"'),
        ('{"observed": [{"column": "v", "transform": "sqrt"}]}', "transform of v"),
        ('{"data": {"timezone": "Mars/Olympus"}}', "a time zone such as"),
        ('{"schedule": {"at": "25:00"}}', "a time of day"),
        ('{"data": {"database": "x"}, "model": {"heads": 5}}', "multiple of model.heads"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_job_is_refused_with_its_cause(text, words):
    Path("job.json").write_text(text)
    message = refusal("check", "job.json")
    assert words in message and "job.json" in message


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_resaved_job_is_the_same_job(market, encoding):
    expected = check()["job"]
    Path("job.json").write_bytes(
        json.dumps(SMALL, indent="\t").replace("\n", "\r\n\r\n").encode(encoding)
    )
    assert json.loads(tft("check", "job.json", "--json").stdout)["job"] == expected


def test_paths_are_relative_to_the_job_and_set_overrides(market):
    Path("elsewhere").mkdir()
    survey = json.loads(
        tft(
            "check",
            Path(job()).resolve(),
            "--json",
            "--set",
            "quantiles=[0.5]",
            "--set=target.kind=value",
            cwd="elsewhere",
        ).stdout
    )
    assert survey["job"]["quantiles"] == [0.5] and survey["baseline"] == "HAR"
    assert 'did you mean "training.epochs"' in refusal(
        "check", "job.json", "--set", "training.epoch=1"
    )


def test_empty_lists_become_constants_and_a_column_beats_a_builtin(market):
    assert [
        i["name"]
        for i in check(static=[], observed=[], known=[], target={"anchor": False})["inputs"]
    ] == ["constant", "target", "constant"]
    inputs = check(
        data={"query": "SELECT *, 'x' AS month FROM bars"}, observed=["month", "week_of_year"]
    )["inputs"]
    assert [i["categories"] for i in inputs if i["name"] in ("month", "week_of_year")] == [1, 53]


def test_the_shipped_schema_is_current_and_fits_real_jobs(market):
    schema = json.loads(tft("schema").stdout)
    assert schema == json.loads((ROOT / "config/job.schema.json").read_text())
    for document in [
        check()["job"],
        *(json.loads(p.read_text()) for p in (ROOT / "config/examples").iterdir()),
    ]:
        jsonschema.validate(document, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"training": {"epoch": 5}}, schema)


@pytest.mark.parametrize(
    ("words", "says"),
    [
        (["trian"], 'did you mean "train"'),
        (["train", "job.json"], "needs --out DIR"),
        (["check"], "needs JOB"),
        (["check", "a", "b"], 'did not expect "b"'),
        (["check", "a", "--fast"], "no option --fast"),
        (["check", "a", "--as-of", "yesterday"], "--as-of must be like"),
        (["predict", "absent"], "cannot read absent"),
    ],
)
def test_bad_usage_exits_2(words, says):
    assert says in refusal(*words)


def test_help_is_a_command_too():
    assert tft("help", "train").stdout == tft("train", "--help").stdout


def test_a_file_of_the_wrong_kind_is_called_that(market):
    assert "is a database, not a job" in refusal("check", "market.db")
    assert "is a job, not a model" in refusal("predict", job())


def test_a_section_cannot_be_set_whole():
    assert "training is a section" in refusal("check", job(), "--set", "training={}")
