"""What one run of a program left behind."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

Json = dict[str, Any]
RACE_KINDS = ("RAW", "WAR", "WAW", "host_overwrite")


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str
    out: Path

    @property
    def report_paths(self) -> list[Path]:
        return sorted(self.out.glob("*.vkdeps.json"))

    @cached_property
    def reports(self) -> list[Json]:
        return [json.loads(path.read_text()) for path in self.report_paths]

    @property
    def report(self) -> Json:
        assert len(self.reports) == 1, f"{len(self.reports)} reports\n{self.stderr}"
        return self.reports[0]

    @property
    def totals(self) -> Json:
        return dict(self.report["totals"])

    def findings(self, *kinds: str) -> list[Json]:
        return [finding for finding in self.report["findings"] if finding["kind"] in kinds]

    @property
    def races(self) -> list[Json]:
        return self.findings(*RACE_KINDS)

    @property
    def verdict(self) -> str:
        """Such as "clean", "certain RAW" or "certain WAW, possible RAW"."""
        found = {f"{race['certainty']} {race['kind']}" for race in self.races}
        return ", ".join(sorted(found)) or "clean"

    def printed(self, keyword: str) -> list[str]:
        """The rest of each line of stdout that starts with the keyword."""
        return re.findall(rf"^{keyword}\b ?(.*)$", self.stdout, re.MULTILINE)

    @property
    def checksums(self) -> list[str]:
        """A name and a checksum for each buffer of a scenario, as it ended."""
        return sorted(self.printed("checksum"))

    @property
    def words(self) -> list[list[int]]:
        """What each `print` of a scenario printed."""
        return [[int(word) for word in line.split()] for line in self.printed("words")]

    @property
    def validation_errors(self) -> list[str]:
        return re.findall(r"^Validation Error: .*\n.*", self.stdout, re.MULTILINE)
