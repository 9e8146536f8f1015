"""The one list of panels, in the order of their tabs and of their findings."""

from factorscope.workbench.part import PanelPart
from factorscope.workbench.parts.compare import ComparePart
from factorscope.workbench.parts.data import DataPart
from factorscope.workbench.parts.design import DesignPart
from factorscope.workbench.parts.groups import GroupsPart
from factorscope.workbench.parts.hierarchy import HierarchyPart
from factorscope.workbench.parts.loadings import LoadingsPart
from factorscope.workbench.parts.replication import ReplicationPart
from factorscope.workbench.parts.retention import RetentionPart
from factorscope.workbench.parts.scales import ScalesPart
from factorscope.workbench.parts.subjects import SubjectsPart

_PARTS: tuple[type[PanelPart], ...] = (
    DataPart,
    RetentionPart,
    ReplicationPart,
    HierarchyPart,
    LoadingsPart,
    DesignPart,
    ComparePart,
    GroupsPart,
    ScalesPart,
    SubjectsPart,
)
PANELS = {part.title: part for part in _PARTS}
