"""The types of the rows that `seamline` itself does not name. Their fields are the JSON's."""

from seamline.rows._commands import *  # noqa: F403
from seamline.rows._plans import *  # noqa: F403
