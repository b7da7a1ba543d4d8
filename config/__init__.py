import os

from config import gc_tuning

# Both libraries report usage unless told otherwise before they are imported, and ONNX Runtime's
# reporting thread also hangs forked workers.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# Search's matrices are small, and idle BLAS threads spin on the cores that other requests need.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

gc_tuning.collect_less_often()
