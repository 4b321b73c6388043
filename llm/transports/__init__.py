"""The ways to reach a model. Each takes a request in OpenAI's shape, and gives a completion or a named fault."""

from ...schemas.settings.models import ModelSpec
from ..routes import route_of
from .direct import Direct
from .files import Files
from .function import Function
from .hosted import Hosted
from .local import Local
from .mock import Mock
from .wire import Transport

_TRANSPORTS = {"direct": Direct, "litellm": Hosted, "local": Local, "python": Function, "files": Files, "mock": Mock}


def transport_for(spec: ModelSpec) -> Transport:
    return _TRANSPORTS[route_of(spec)](spec)
