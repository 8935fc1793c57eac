"""The console on a real socket, by plain HTTP."""

import csv
import html
import io
import re
import ssl
from contextlib import closing, contextmanager

import httpx
import numpy as np
import pytest
from PIL import Image

from analysis.errors import SetupError
from analysis.regions.names import Region
from dicom_node.config import Config
from dicom_node.console.app import ROUTERS
from dicom_node.console.server import serving
from dicom_node.console.site import Site
from dicom_node.demo.pacs import free_port
from dicom_node.operations import jobs
from dicom_node.operations.findings import statement_of
from dicom_node.results.codes import COLOURS
from dicom_node.store.accounts import Accounts
from dicom_node.store.audit import Action
from dicom_node.store.roles import Role
from dicom_node.store.search import AuditFilter, list_audit
from dicom_node.store.shelf import Shelf
from dicom_node.store.store import open_store
from dicom_node.store.studies import StudyKey
from tests.support.bench import MODEL, Bench
from tests.support.certificates import issue
from tests.support.clinical import WOMAN, labs_oru
from tests.support.node import write_config
from tests.support.scans import slices_of

PASSWORD, MARKUP = "a long enough password", '<b id="x">&'
PUBLIC = {"/login", "/healthz", "/metrics"}
VIEWERS_MAY_POST = {"/studies", "/logout"}


@contextmanager
def console(bench):
    store = bench.store
    bench.site = Site(store.config.console, store, lambda: True, "some weights")
    with serving(bench.site):
        yield bench


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    bench = Bench(tmp_path_factory.mktemp("console"))
    config = Config.read(write_config(bench.folder, console={"port": free_port()}))
    with open_store(config, lambda: bench.now) as bench.store:
        (bench.folder / "report.html").write_text("<script>1</script>")
        Shelf(bench.store.folder.models).activate(MODEL, bench.folder)
        texts = {
            "PatientName": f"Secret{MARKUP}",
            "AccessionNumber": f"S{MARKUP}",
            "SeriesDescription": MARKUP,
        }
        bench.scan(slices_of(**WOMAN, **texts), ("he",))
        bench.tell(labs_oru().replace(b"|LAB|", b"|<b id=x>|"))
        for role in Role:
            Accounts(bench.store).add(role, role, PASSWORD, "the test")
        with console(bench):
            yield bench


def client(bench, name=None, **options):
    web = httpx.Client(base_url=bench.site.settings.url, trust_env=False, **options)
    if name:
        assert web.post("/login", data={"name": name, "password": PASSWORD}).status_code == 303
        web.form = {"csrf": re.search('name="csrf" value="(.*?)"', web.get("/").text)[1]}
    return web


def routes():
    values = {"job": 1, "version": 2, "number": 1, "layer": "ct", "exam": "organs"}
    for route in (route for router in ROUTERS for route in router.routes):
        name = "sr.dcm" if "files" in route.path else MODEL.name
        yield from ((method, route.path.format(name=name, **values)) for method in route.methods)


def everything_stored(bench):
    run = bench.store.database.run
    tables = [name for (name,) in run("SELECT name FROM sqlite_schema WHERE type = 'table'")]
    rows = [
        tuple(row)
        for table in set(tables) - {"audit", "sqlite_sequence"}
        for row in run(f"SELECT * FROM {table}")
    ]
    return (
        rows,
        {path: path.read_bytes() for path in bench.store.folder.models.rglob("*.json")},
        dict(bench.site.echoes),
    )


def test_no_route_shows_or_changes_anything_without_the_right_role(bench):
    before, walked = everything_stored(bench), [route for route in routes() if route[1] != "/logout"]
    nobody, viewer, operator = client(bench), client(bench, "viewer"), client(bench, "operator")
    form = {"peer": "destination pacs", "ascites": "1"}
    assert len(walked) >= 18
    for method, path in walked:
        reply = nobody.request(method, path, data=operator.form | form)
        assert "secret" not in reply.text.lower()
        assert path in PUBLIC or (reply.status_code, reply.headers["location"]) == (303, "/login"), path
        if path in PUBLIC:
            continue
        allowed = path in VIEWERS_MAY_POST if method == "POST" else not path.startswith("/audit")
        assert (viewer.request(method, path, data=viewer.form | form).status_code != 403) == allowed, path
        if method == "POST":
            assert operator.post(path, data=viewer.form | form).status_code == 403, path
            for foreign in ({"Origin": "http://127.0.0.1:1"}, {"Sec-Fetch-Site": "same-site"}):
                assert operator.post(path, data=operator.form | form, headers=foreign).status_code == 403, (
                    path
                )
        else:
            reply = operator.get(path)
            assert (reply.status_code, reply.headers["cache-control"]) == (
                204 if "still" in path else 200,
                "no-store",
            ), path
            assert "default-src 'none'" in reply.headers["content-security-policy"]
    assert everything_stored(bench) == before


def test_each_answer_that_shows_a_patient_is_audited_and_text_stays_text(bench):
    for path in (path for method, path in routes() if method == "GET"):
        web = client(bench, "operator") if "studies" in path else client(bench)
        before = list_audit(bench.store.database, AuditFilter(job=1), 1)
        page, after = web.get(path), list_audit(bench.store.database, AuditFilter(job=1), 1)
        assert (after != before) == ("studies" in path), path
        assert "html" not in page.headers.get("content-type", "") or "<b id" not in page.text
    web = client(bench, "operator")
    assert web.get("/studies/1").text.count("&lt;b id=") >= 5
    assert web.get(f"/models/{MODEL.name}/report").headers["content-security-policy"].startswith("sandbox;")
    bench.store.audit.record("=cmd|x at 1", Action.RECEIVED, 77, MARKUP)
    assert "<b id" not in web.get("/audit?job=77").text
    rows = list(csv.reader(io.StringIO(web.get("/audit.csv?job=77").text)))
    assert [row[1:] for row in rows[1:]] == [["'=cmd|x at 1", "received", "77", MARKUP]]


def test_a_session_ends_when_idle_logged_out_or_its_account_changes(bench):
    accounts = Accounts(bench.store)
    accounts.add("guest", Role.OPERATOR, PASSWORD, "the test")
    web = client(bench, "Guest ")
    accounts.set_role("guest", Role.VIEWER, "the test")
    assert web.get("/audit").status_code == 403
    for seconds, status in ((890, 200), (890, 200), (910, 303)):
        bench.now += seconds
        assert web.get("/").status_code == status
    for end in (
        lambda web: web.post("/logout", data=web.form),
        lambda _: accounts.set_password("guest", PASSWORD, "the test"),
        lambda _: accounts.remove("guest", "the test"),
    ):
        web = client(bench, "guest")
        end(web)
        assert web.get("/").status_code == 303


def test_login_attempts_are_limited_and_no_password_is_stored(bench):
    web = client(bench)
    tries = [web.post("/login", data={"name": "viewer", "password": word}) for word in [*"12345", PASSWORD]]
    assert [reply.status_code for reply in tries] == [401] * 5 + [429]
    assert web.post("/login", data={"name": PASSWORD}).text == tries[0].text
    assert web.post("/login", data={"name": "x" * 20000}).status_code == 413
    bench.now += 901
    cookie = web.post("/login", data={"name": "viewer", "password": PASSWORD}).headers["set-cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=strict" in cookie
    stored = b"".join(path.read_bytes() for path in bench.store.folder.root.glob("hepanode.db*"))
    assert (b"$argon2id$" in stored, PASSWORD.encode() in stored) == (True, False)


@pytest.mark.parametrize(
    ("search", "found"),
    [
        ({"accession": " a7 "}, ["7"]),
        ({"patient": "secretid77"}, ["1"]),
        ({"patient": "%"}, []),
        ({"from": "2020-01-03", "to": "2020-01-04", "patient": "P"}, ["59", "58", "31", "30", "3", "2"]),
        ({"state": "undelivered"}, ["1"]),
        ({"state": "receiving"}, [str(job) for job in range(60, 1, -1)]),
    ],
)
def test_studies_are_found_and_paged(bench, search, found):
    for n in range(2, 61):
        bench.store.studies.open(
            StudyKey(str(n), "P", "", f"A{n}", f"202001{n % 28 + 1:02}"), {}, names_patient=True
        )
    web = client(bench, "viewer")
    pages = [web.post("/studies", data=web.form | search, follow_redirects=True).text]
    pages += [web.get(html.unescape(link)).text for link in re.findall(r'href="([^"]*before=\d+)', pages[0])]
    assert re.findall(r">Job (\d+)<", "".join(pages)) == found
    assert "No series has been looked at" in web.get("/studies/2").text


def test_wrong_input_gets_a_page_that_says_so(bench):
    web = client(bench, "operator")
    for path in (
        "/studies/999",
        "/studies/x",
        f"/studies/{10**30}",
        "/studies/1/v2/files/slices.zip",
        "/models/../x",
    ):
        assert (reply := web.get(path)).status_code == 404
        assert "That did not work" in reply.text
    assert [web.get(f"/audit?{query}").status_code for query in ("job=x", "from=1", "to=9999-12-31")] == [
        400,
        400,
        200,
    ]


def form_of(web, **fields):
    return (
        web.form | {"stamp": re.search('name="stamp" value="(.*?)"', web.get("/studies/1").text)[1]} | fields
    )


def test_a_refused_form_comes_back_and_a_stale_one_changes_nothing(bench):
    def save(form):
        return web.post("/studies/1/findings", data=form, follow_redirects=True).text

    web = client(bench, "operator")
    stale = form_of(web, dialysis="1")
    page = save(stale | {"ascites": "0", "ascites_grade": "2"})
    assert ("contradict each other" in page, page.count(" selected>")) == (True, 3)
    assert "Saved" in save(form_of(web, ascites="1", **{"indication-he": "on"}))
    assert "have changed meanwhile" in save(stale)
    said = statement_of(bench.store, 1)
    assert (said.findings, list(said.indications)) == ({"ascites": 1}, ["he"])


def test_a_failed_echo_needs_attention(bench):
    web = client(bench, "operator")
    bench.deliver()
    bench.now += 1
    assert (
        "needs attention"
        in web.post("/echo", data=web.form | {"peer": "destination pacs"}, follow_redirects=True).text
    )
    assert (
        "Nothing of this job"
        in web.post("/studies/1/resend", data=web.form | {"waiting": 1}, follow_redirects=True).text
    )


def test_the_liver_is_drawn_on_the_left_and_over_tissue(bench):
    web = client(bench, "viewer")
    ct, outlines = (
        Image.open(io.BytesIO(web.get(f"/studies/1/v2/slices/organs/15/{layer}").content))
        for layer in ("ct", "outlines")
    )
    colours = np.asarray(outlines.convert("RGBA"))
    liver = (colours[..., :3] == COLOURS[Region.LIVER]).all(axis=-1) & (colours[..., 3] > 0)
    assert np.argwhere(liver)[:, 1].mean() < 0.45 * ct.width
    assert np.median(np.asarray(ct)[liver]) == pytest.approx((42 + 160) * 255 / 400, abs=6)


def test_models_are_activated_and_gone_back_from(bench):
    web, shelf = client(bench, "operator"), Shelf(bench.store.folder.models)
    newer = MODEL.model_copy(update={"version": 2})
    newer.save(shelf.root / newer.name)
    assert "The last 1 scan with a confirmed indication" in web.get("/models").text
    web.post(f"/models/{newer.name}/activate", data=web.form)
    assert shelf.active() == (newer,)
    assert [web.post(f"/models/{newer.name}/undo", data=web.form).status_code for _ in range(2)] == [303, 409]
    assert shelf.active() == (MODEL,)


def test_a_retraction_shows_and_is_not_lifted_by_accident(bench):
    web = client(bench, "operator")
    jobs.retract(bench.store, 1, "wrong \u05d0 patient", "the test")
    assert ">Job 1<" in web.get("/studies?state=retracted").text
    for lift, state in (({}, "retracted"), ({"lift": "on"}, "queued")):
        assert (
            f">{state}</span>"
            in web.post("/studies/1/retry", data=web.form | lift, follow_redirects=True).text
        )


def test_tls_and_the_commands_for_accounts(cli, tmp_path, monkeypatch):
    files, bench = issue(tmp_path, "console"), Bench(tmp_path)
    settings = {"port": free_port(), "certificate": files["certificate"], "key": files["key"]}
    config = write_config(tmp_path, console=settings)
    for typed, status in (("short", 2), (PASSWORD, 0), (PASSWORD, 2)):
        monkeypatch.setattr("sys.stdin", io.StringIO(f"{typed}\n"))
        assert cli("user", "add", "Ann", "--role", "operator", "--config", config)[0] == status
    assert cli("user", "list", "--config", config)[1].split()[2:] == ["ann", "operator"]
    with open_store(Config.read(config), lambda: bench.now) as bench.store, console(bench):
        with closing(client(bench, "ann", verify=ssl.create_default_context(cafile=files["trusted"]))) as web:
            assert all(cookie.secure for cookie in web.cookies.jar)
            pages = [web.get(path).text for path in ("/", "/studies", "/models")]
        for page, words in zip(
            pages, ("is working", "No study has come", "No model is installed"), strict=True
        ):
            assert words in page
        files["key"].write_text("")
        with pytest.raises(SetupError, match="readable PEM"), console(bench):
            pass
