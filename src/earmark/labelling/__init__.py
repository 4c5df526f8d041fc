"""Many videos and pictures to one dataset.

`inputs` finds them, and `run` answers each into a clip of the `project`. `dataset` gathers the
clips as they now stand, and `review` ranks them by `doubt`.
"""

from earmark.labelling.dataset import export
from earmark.labelling.project import Clip, Project, is_project
from earmark.labelling.review import review_page
from earmark.labelling.run import Labelled, label

__all__ = ["Clip", "Labelled", "Project", "export", "is_project", "label", "review_page"]
