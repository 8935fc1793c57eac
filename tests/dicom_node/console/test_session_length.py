from dicom_node.clock import HOUR
from dicom_node.console.sessions import Sessions


def test_a_session_that_never_idles_ends_after_12_hours():
    now = 0
    sessions = Sessions(lambda: now, idle_seconds=24 * HOUR)
    token = sessions.begin(None)
    now = 12 * HOUR
    assert sessions.find(token)
    now += 1
    assert sessions.find(token) is None
