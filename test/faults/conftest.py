"""The jobs share the Kafka suite's helpers, though the sample here starts no broker."""

import sys

from program import ROOT

sys.path.append(str(ROOT / "test/kafka"))
