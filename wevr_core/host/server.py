"""The process that the bridge starts beside OpenCode. It ends when the bridge closes its input."""

import gc
import json
import os
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from cattrs import Converter

from wevr_core import __version__
from wevr_core.assembly import Assembly
from wevr_core.errors import WevrError
from wevr_core.host.methods import Methods
from wevr_core.host.services import OpenCode
from wevr_core.host.wire import Lanes, Wire
from wevr_core.model import Json
from wevr_core.runtime.referee import Referee
from wevr_core.runtime.run import Cancelled, Refusal
from wevr_core.runtime.world import World
from wevr_core.settings import Settings
from wevr_core.views.presence import Panels


def load_assembly(rules: Json) -> Assembly:
    if rules["wevr"] != __version__:
        sys.exit(f"the config is from Wevr {rules['wevr']}, and {__version__} is installed: run `wevr assemble`")
    from wevr_core.shapes import structure

    converter = Converter(detailed_validation=False)
    converter.register_structure_hook(Settings, lambda data, _: structure(Settings, data))
    return converter.structure(json.loads(rules["assembly"]), Assembly)


def _answer(wire: Wire, methods: Methods, request: Json) -> None:
    try:
        reply = {"result": methods.answer(request["method"], request["params"])}
    except (Refusal, WevrError) as error:
        reply = {"error": str(error)}
    except Cancelled:
        reply = {"error": "The user interrupted this. Wait for them."}
    except Exception as error:
        reply = {"error": f"Wevr could not referee this ({type(error).__name__}: {error}). Tell the user, and stop."}
    wire.send({"id": request["id"], **reply})


def _watch(referee: Referee, methods: Methods) -> None:
    while True:
        time.sleep(min(5, referee.world.limits.step_minutes * 6))
        with suppress(WevrError):  # The store is failing, which the next move reports.
            methods.catch_up()
            referee.watch()


def main() -> None:
    # Packs and the programs that they start must not reach the pipes.
    wire = Wire(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    requests, lanes = wire.requests(), Lanes()
    if (hello := next(requests, None)) is None:
        return
    host = OpenCode(wire)
    referee = Referee(World(load_assembly(hello["rules"]), Path(hello["directory"]).resolve(), host))
    gc.freeze()  # What is loaded by now stays, so no collection needs to look at it.
    host.store = referee.world.store
    methods = Methods(referee, hello["rules"])
    Panels(referee.world.store, referee.world.assembly).start()
    threading.Thread(target=_watch, args=(referee, methods), daemon=True).start()
    for request in requests:
        if not (os.path.exists(sys.executable) and os.path.exists(__file__)):
            break  # Wevr has been uninstalled, so what is not yet imported never will be. The bridge reports it.
        method, session = request["method"], request["params"]["session"]
        if method == "interrupted":
            referee.cancel(session)
        # Packs' code has a lane of its own, so that it holds up nothing else.
        lanes.add(request["id"] if method in ("tool", "command") else session, partial(_answer, wire, methods, request))
    referee.cancel()
    lanes.wait(3)
    os._exit(0)


if __name__ == "__main__":
    main()
