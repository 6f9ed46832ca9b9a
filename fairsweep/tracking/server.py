"""MLflow's server for a local store, set up to compare runs. Its variables must be set first."""

import socket
from collections.abc import Callable
from pathlib import Path

import uvicorn
from mlflow.server import app as pages
from mlflow.server.fastapi_app import app

# MLflow keeps its view in the browser, and starts in the one for language models, beside a chat.
# Plotly drops a tooltip that is taller than its plot, so the last of its metrics are left out.
HEAD = """<head><script>
localStorage["mlflow.workflowType_v1"] ??= '"machine_learning"';
localStorage["mlflow.assistant.fab.autoOpenedOnFirstLoad_v1"] ??= "true";
</script><style>.hovertext .line:nth-child(n + 23) { display: none }</style>"""


def serve(listener: socket.socket, ready: Callable[[], None]) -> None:
    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            ready()

    index = Path(str(pages.static_folder), "index.html").read_text("utf-8")
    pages.view_functions["serve"] = lambda: index.replace("<head>", HEAD, 1)
    Server(uvicorn.Config(app, log_level="warning")).run([listener])
