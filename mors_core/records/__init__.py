"""The records that data flows through: data set, split, candidates and lists."""

from mors_core.records.candidates import Candidates
from mors_core.records.dataset import Catalogue, Dataset
from mors_core.records.lists import Lists
from mors_core.records.protocols import Request
from mors_core.records.sparse import Sparse, entries
from mors_core.records.splits import Split, Training
