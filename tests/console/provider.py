"""An OpenID Connect provider on loopback, which signs in whoever `claims` describes."""

import base64
import hashlib
import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

CLIENT_ID, CLIENT_SECRET = "desk", "sample-secret"


class Provider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.key = rsa.generate_private_key(65537, 2048)
        self.claims, self.grants = {}, {}
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, url = self.server, urlsplit(self.path)
        if url.path == "/.well-known/openid-configuration":
            endpoints = {
                f"{name}_endpoint": f"{provider.url}/{name}"
                for name in ("authorization", "token", "userinfo")
            }
            self.reply(200, {"issuer": provider.url, "jwks_uri": f"{provider.url}/keys", **endpoints})
        elif url.path == "/authorization":
            asked, code = dict(parse_qsl(url.query)), secrets.token_hex()
            provider.grants[code] = asked
            answer = urlencode({"code": code, "state": asked["state"]})
            self.reply(302, {}, Location=f"{asked['redirect_uri']}?{answer}")
        else:
            self.reply(200, {name: provider.claims[name] for name in ("sub", "email")})

    def do_POST(self):
        provider = self.server
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        asked = provider.grants.pop(form["code"])
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
        if (proof.decode().rstrip("="), form["client_secret"]) != (asked["code_challenge"], CLIENT_SECRET):
            self.reply(400, {"error": "invalid_grant"})
            return
        claims = {"iss": provider.url, "aud": CLIENT_ID, "exp": int(time.time()) + 60, **provider.claims}
        self.reply(200, {"access_token": "sample", "id_token": jwt.encode(claims, provider.key, "RS256")})

    def reply(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass
