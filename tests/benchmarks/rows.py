"""One measurement, as the measuring process hands it to the report."""

from dataclasses import dataclass, field

PEAK_MEMORY = "peak memory"
PEER_SHARES = "the peer returns a view"


@dataclass
class Row:
    function: str
    #: Seconds, or bytes for peak memory. Without both figures there is no ratio.
    ours: float | None = None
    theirs: float | None = None
    dtype: str = ""
    call: str = ""
    peer_call: str = ""
    #: What a reader must know to judge the ratio.
    notes: list = field(default_factory=list)
    #: Why the call is not counted although the peer runs it.
    problem: str = ""
    work: str = ""
    namespace: str = ""
    peer: str = ""

    @property
    def ratio(self):
        return self.theirs / self.ours if self.ours and self.theirs else None
