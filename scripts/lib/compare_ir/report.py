"""Counts the outcomes, and keeps the differences in a folder."""

import re
from collections import Counter, defaultdict
from pathlib import Path

from .comparison import Compared, Outcome, Uncompiled
from .listing import readable_diff

# The first differences are named as they turn up, and keep both whole modules.
DETAILED_DIFFERENCES = 20
COLUMNS = ["compared", "changed by OLD", "with a rewritten kernel", "fail with OLD", "differ"]


class Report:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.uncompiled: list[str] = []
        self.failing: list[str] = []
        self.different: list[str] = []
        folder.mkdir(parents=True, exist_ok=True)
        for pattern in ["*.diff", "*.old.ll", "*.new.ll"]:
            for stale in folder.glob(pattern):
                stale.unlink()

    @property
    def compared(self) -> int:
        return sum(counts["compared"] for counts in self.counts.values())

    def add(self, outcome: Outcome) -> None:
        if isinstance(outcome, Uncompiled):
            self.uncompiled.append(f"{outcome.name}: {outcome.error}")
            return
        facts = [True, outcome.changed, outcome.has_rewritten_kernel]
        facts += [outcome.old_error is not None, outcome.listings is not None]
        for column, fact in zip(COLUMNS, facts, strict=True):
            if fact is not None:
                self.counts[outcome.stage][column] += fact
        if outcome.old_error is not None:
            self.failing.append(f"{outcome.name} ({outcome.stage}): {outcome.old_error}")
        if outcome.listings:
            self.keep_difference(outcome, *outcome.listings)

    def keep_difference(self, outcome: Compared, old: str, new: str) -> None:
        title = f"{outcome.name} ({outcome.stage})"
        stem = self.folder / re.sub(r"[^\w.=-]+", "_", f"{outcome.name} {outcome.stage}")
        Path(f"{stem}.diff").write_text(f"{title}\n{readable_diff(old, new)}")
        self.different.append(title)
        if len(self.different) <= DETAILED_DIFFERENCES:
            Path(f"{stem}.old.ll").write_text(old)
            Path(f"{stem}.new.ll").write_text(new)
            print(f"differs: {stem}.diff", flush=True)

    def finish(self) -> None:
        print("stage    " + "  ".join(COLUMNS))
        for stage, counts in self.counts.items():
            print(f"{stage:9}" + "  ".join(f"{counts.get(column, '-'):>{len(column)}}" for column in COLUMNS))
        self.write_list("uncompiled.txt", "could not be compiled", self.uncompiled)
        self.write_list("failing.txt", "fail with OLD, so that only their messages count", self.failing)
        self.write_list("different.txt", f"of {self.compared} differ", self.different)

    def write_list(self, file: str, meaning: str, lines: list[str]) -> None:
        path = self.folder / file
        path.write_text("".join(f"{line}\n" for line in lines))
        print(f"{len(lines)} {meaning}" + f": {path}" * bool(lines))
