import pytest

from tests.faults.audit import omits_only_relearnt
from tests.faults.run import fault_run
from tests.worker.kafka.local import require

FAULTS = [
    "kill-before-commit", "kill-before-sqlite", "freeze-before-offsets", "too-few-replicas",
    "full-disk",
]  # fmt: skip


@pytest.mark.timeout(600)  # Three brokers share the cores with the other tests.
def test_nothing_is_lost_or_doubled(tmp_path):
    require("java", "mvn")
    counts, problems = fault_run(tmp_path, seed=1, comments=1500, faults=FAULTS, workers=2)
    assert problems == []
    assert counts["alignments"] > 1000
    assert counts["relearnt"] > 0


def test_the_audit_allows_only_relearnt_records_to_be_passed_over():
    def allows(found):
        return omits_only_relearnt(list(found), list("abaxcd"), relearnt={1, 2, 4, 5})

    assert all(map(allows, ["abaxcd", "axd", "abxd"]))
    assert not any(map(allows, ["ad", "axc", "aaxd", "axdd", "axxd", "axbd", "azxd", "xd"]))
