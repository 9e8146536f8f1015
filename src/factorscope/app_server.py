"""The server behind `factorscope app`: Voila, closed to all but the user who started it."""

import webbrowser
from html import escape
from pathlib import Path
from threading import Thread
from typing import Any
from urllib.parse import urlencode

from jupyter_server.services.kernels.kernelmanager import AsyncMappingKernelManager
from tornado.ioloop import IOLoop
from traitlets import default
from voila.app import Voila

_THIS_COMPUTER = ("127.0.0.1", "::1", "localhost")
_RECONNECT_SECONDS = 8


class TabKernels(AsyncMappingKernelManager):
    """Ends a kernel once its page has gone. The page's own farewell often does not arrive."""

    def notify_disconnect(self, kernel_id: str) -> None:
        super().notify_disconnect(kernel_id)
        IOLoop.current().call_later(_RECONNECT_SECONDS, self._end_if_alone, kernel_id)

    async def _end_if_alone(self, kernel_id: str) -> None:
        if kernel_id in self and not self._kernel_connections.get(kernel_id):
            await self.shutdown_kernel(kernel_id)


class AppServer(Voila):
    """Asks for a token, and checks the Host header unless told to listen to other computers."""

    @default("ip")
    def _default_ip(self) -> str:
        return "127.0.0.1"

    @default("auto_token")
    def _default_auto_token(self) -> bool:
        return True

    def init_settings(self) -> dict[str, Any]:
        """Refuse other host names, by which a web page could reach a local port."""
        self.voila_configuration.multi_kernel_manager_class = TabKernels
        return super().init_settings() | {"allow_remote_access": self.ip not in _THIS_COMPUTER}

    def launch_browser(self) -> None:
        """Open the address with its token, which Voila leaves out."""
        try:
            browser = webbrowser.get(self.browser or None)
        except webbrowser.Error:
            self.log.warning("No web browser was found. Open the address above.")
            return
        address = f"{self.connection_url}?{urlencode({'token': self.identity_provider.token})}"
        # Other users can read a browser's command line, but not this folder.
        page = Path(self.connection_dir) / "open.html"
        page.write_text(f'<meta http-equiv="refresh" content="0;url={escape(address)}">', "utf-8")
        Thread(target=browser.open, args=(page.as_uri(), self.webbrowser_open_new)).start()
