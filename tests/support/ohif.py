"""The OHIF viewer in Chromium, in front of an Orthanc."""

import json
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.support.outside import need, program

DIST = Path(__file__).resolve().parents[2] / ".tools/ohif/dist"
SOURCE = {
    "namespace": "@ohif/extension-default.dataSourcesModule.dicomweb",
    "sourceName": "orthanc",
    "configuration": {
        "name": "orthanc",
        "qidoRoot": "/dicom-web",
        "wadoRoot": "/dicom-web",
        "qidoSupportsIncludeField": True,
        "imageRendering": "wadors",
        "thumbnailRendering": "wadors",
        "enableStudyLazyLoad": True,
        "omitQuotationForMultipartRequest": True,
        "bulkDataURI": {"enabled": True},
    },
}
CONFIG = {
    "routerBasename": "/",
    "extensions": [],
    "modes": [],
    "showStudyList": True,
    "investigationalUseDialog": {"option": "never"},
    "showWarningMessageForCrossOrigin": False,
    "defaultDataSourceName": "orthanc",
    "dataSources": [SOURCE],
}
# The packaged files name a public server, so they are never served.
REPLACED = {"/app-config.js": f"window.config = {json.dumps(CONFIG)};", "/init-service-worker.js": ""}


class Handler(SimpleHTTPRequestHandler):
    def __init__(self, *arguments, web):
        self.web = web
        super().__init__(*arguments, directory=DIST)

    def do_GET(self):
        if self.path.startswith("/dicom-web"):
            reply = self.web.get(self.path, headers={name: self.headers[name] for name in ("Accept", "Host")})
            return self._send(reply.status_code, reply.headers.get("content-type", ""), reply.content)
        if self.path in REPLACED:
            return self._send(200, "text/javascript", REPLACED[self.path].encode())
        if self.path.startswith("/viewer"):
            self.path = "/index.html"
        return super().do_GET()

    def _send(self, status, kind, content):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def viewer(orthanc, study_uid):
    need(DIST.exists(), "OHIF in .tools/ohif")
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, web=orthanc.web))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    flags = ["--use-gl=angle", "--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
    with server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=flags)
        page = browser.new_page(viewport={"width": 1700, "height": 950})
        page.set_default_timeout(90_000)
        page.add_init_script("localStorage.setItem('shownTours', JSON.stringify(['basicViewerTour']))")
        page.goto(f"http://127.0.0.1:{server.server_port}/viewer?StudyInstanceUIDs={study_uid}")
        try:
            yield page
        finally:
            browser.close()
            server.shutdown()


def open_series(page, description):
    page.locator("[data-cy^=study-browser-thumbnail]", has_text=description).dblclick()
