"""The off-policy estimators. To add one, implement `Estimator` in a new module and list it here."""

from pybandit.offline.estimators.base import Estimator
from pybandit.offline.estimators.direct_method import DirectMethod
from pybandit.offline.estimators.doubly_robust import DoublyRobust
from pybandit.offline.estimators.ips import IPS
from pybandit.offline.estimators.snips import SNIPS

ESTIMATORS: list[Estimator] = [IPS(), SNIPS(), DirectMethod(), DoublyRobust()]
