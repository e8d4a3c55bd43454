"""What dimscope finds inside delegates is what their makers' own readers find."""

import json

import delegate_facts
import pytest
from delegate_readers import report
from harness import models

LOWERED = models("delegates/*.pte") + models("deploy/*.pte") + models("pte/*.xnnpack.pte")
REPORTED = [
    path.with_suffix("")
    for path in models("delegates/*.json") + models("deploy/*.json")
    if ".et" not in path.name
]


@pytest.mark.parametrize("path", LOWERED, ids=lambda path: path.name)
def test_delegates_are_as_their_schemas_decode_them(path):
    assert delegate_facts.check(path, report(path)) == {"delegates"}


@pytest.mark.parametrize("path", REPORTED, ids=lambda path: path.name)
def test_the_report_made_with_the_file_holds(path):
    assert delegate_facts.check(path, json.loads(path.with_name(path.name + ".json").read_text()))
