"""A made-up users API on loopback: api.py [PORT]. Port 0 picks a free one."""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

COLOURS = ["amber", "coral", "indigo", "olive"]
ANIMALS = ["badger", "heron", "lynx", "otter", "wren"]
CITIES = ["Lisbon", "Nairobi", "Osaka"]
NAMES = [f"{colour}-{animal}" for colour in COLOURS for animal in ANIMALS]
USERS = [
    {"id": str(number), "name": name, "city": CITIES[number % len(CITIES)]}
    for number, name in enumerate(NAMES, start=1)
]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        url = urlsplit(self.path)
        wanted = parse_qs(url.query)
        routes: dict[str, object] = {f"/users/{user['id']}": user for user in USERS}
        routes["/users"] = [
            user
            for user in USERS
            if all(parts[0].lower() in user.get(key, "").lower() for key, parts in wanted.items())
        ]
        if url.path not in routes:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(routes[url.path]).encode())


if __name__ == "__main__":
    port = int(sys.argv[1]) if len(sys.argv) > 1 else 8642
    server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
