import pytest


@pytest.mark.parametrize("path", ["", "mails/", "start/", "switch/", "enter/key/ana/"])
def test_a_real_site_has_no_demo_pages(client, ada, ana, settings, path):
    settings.DEMO_KEY = "key"
    client.force_login(ada)

    assert client.get(f"/demo/{path}").status_code == 404
    assert client.post(f"/demo/{path}", {"name": "ana"}).status_code == 404
    assert client.session["_auth_user_id"] == str(ada.id)
