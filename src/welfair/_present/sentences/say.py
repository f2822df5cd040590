"""From a finding to its sentence."""

from welfair._present.sentences import parity, welfare
from welfair._results.findings import Finding


def say(finding: Finding) -> str:
    sentence = getattr(welfare if finding.topic == "welfare" else parity, finding.code)
    return str(sentence(finding, **finding.figures))
