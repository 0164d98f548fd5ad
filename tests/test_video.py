"""Videos made by FFmpeg's own program, and a camera that is an HTTP server on loopback."""

import base64
import io
import json
import signal
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from PIL import Image
from program import POMONA, fruits_in, pomona_json, run_pomona


def ffmpeg(*words):
    subprocess.run(["ffmpeg", "-v", "error", *map(str, words)], check=True)


def frames_in(video):
    command = ["ffprobe", "-v", "error", "-count_frames", "-show_streams", "-of", "json", video]
    return int(json.loads(subprocess.check_output(command))["streams"][0]["nb_read_frames"])


def film(photo, name, *options):
    ffmpeg(
        "-loop", 1, "-i", photo, "-frames:v", 12, "-pix_fmt", "yuv420p", "-crf", 12, *options, name
    )


def assert_same_fruit(found, expected):
    for fruit in expected[:2]:
        near = pytest.approx(fruit["box"], abs=3)
        assert any(other["box"] == near and other["class"] == fruit["class"] for other in found)


def test_a_file_loses_no_frame_in_or_out(photo, model):
    film(photo, "./row 1:a.mp4")
    records = pomona_json("detect", "row 1:a.mp4", "--model", model, "--out", "out")
    assert [record["frame"] for record in records] == list(range(12))
    assert records[5]["time"] == pytest.approx(0.2)
    assert_same_fruit(records[-1]["fruits"], fruits_in(photo, model))
    assert frames_in("./out/row 1:a.mp4") == 12


def test_a_phone_video_is_turned_as_players_turn_it(photo, model):
    film(photo, "stored.mp4", "-vf", "crop=192:160")
    # A quarter turn, in the track's header.
    content = bytearray(Path("stored.mp4").read_bytes())
    matrix = content.index(b"tkhd") + 44
    content[matrix : matrix + 20] = b"".join(
        value.to_bytes(4, "big", signed=True) for value in (0, 65536, 0, -65536, 0)
    )
    Path("turned.mp4").write_bytes(content)
    ffmpeg("-i", "turned.mp4", "-frames:v", 1, "shown.png")
    record = pomona_json("detect", "turned.mp4", "--model", model, "--frames", 1)[0]
    assert (record["width"], record["height"]) == (160, 192)
    assert_same_fruit(record["fruits"], fruits_in("shown.png", model))


def test_a_cut_file_gives_what_it_has_and_fails(photo, model):
    film(photo, "whole.mp4", "-g", 1, "-movflags", "faststart")
    content = Path("whole.mp4").read_bytes()
    Path("cut.mp4").write_bytes(content[: len(content) * 6 // 10])
    Path("empty.mp4").touch()
    result = run_pomona("detect", "cut.mp4", "empty.mp4", "whole.mp4", "--model", model, status=1)
    assert "cut.mp4: damaged" in result.stderr and "empty.mp4: cannot open" in result.stderr
    assert "cut.mp4 frame 3" in result.stdout and "whole.mp4 frame 11" in result.stdout


@pytest.mark.parametrize("name", ["a.mkv", "a.avi"])
def test_other_containers_are_whole_or_say_so(name, photo, model):
    film(photo, name, "-r", 5, "-g", 1, "-c:v", "libx264", "-vf", "scale=144:192")
    records = pomona_json("detect", name, "--model", model)
    assert [record["width"] for record in records] == [192] * 12  # its pixels are not square
    Path(name).write_bytes(Path(name).read_bytes()[: Path(name).stat().st_size // 2])
    assert "damaged" in run_pomona("count", name, "--model", model, status=1).stderr


def test_a_recording_on_a_web_server_is_not_a_camera(photo, model, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    film(photo, "a.mkv")
    with ThreadingHTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/a.mkv"
        assert pomona_json("count", url, "--model", model, "--frames", 20)[0]["frames"] == 12
        server.shutdown()


def test_a_window_shows_a_sequence_in_natural_order(photo, model, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    Path("frames").mkdir()
    for number in (9, 10):
        Image.open(photo).resize((16 * number, 160)).save(f"frames/{number}.png")
    records = pomona_json("detect", "frames", "--sequence", "--show", "--model", model)
    assert [record["width"] for record in records] == [144, 160]


def test_count_gives_each_fruit_of_a_pan_once(photo, model):
    film(photo, "pan.mp4", "-vf", "pad=320:192:64:0:0x305020,crop=256:192:5*n:0")
    result = pomona_json("count", "pan.mp4", "--model", model, "--video", "--out", "out")[0]
    in_frame = len(pomona_json("detect", "pan.mp4", "--model", model)[6]["fruits"])
    assert result["total"] == sum(result["by_class"].values()) == pytest.approx(in_frame, abs=1)
    rows = [line.split(",") for line in Path("out/tracks.txt").read_text().splitlines()]
    assert len({row[1] for row in rows}) == result["total"] > 0
    assert frames_in("out/tracks.mp4") == 12


class Camera(BaseHTTPRequestHandler):
    """Motion JPEG. Each frame is 2 pixels wider than the last, so that a result names its frame."""

    def do_GET(self):
        server = self.server
        if self.headers["Authorization"] != "Basic " + base64.b64encode(b"admin:s3cret").decode():
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="camera"')
            self.end_headers()
            return
        if not server.is_on:
            self.send_error(503)
            return
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        try:
            while server.is_on:
                server.sent += 1
                jpeg = io.BytesIO()
                Image.new("RGB", (64 + 2 * server.sent, server.height), "darkgreen").save(
                    jpeg, "JPEG"
                )
                head = (
                    f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {jpeg.tell()}\r\n\r\n"
                )
                self.wfile.write(head.encode() + jpeg.getvalue() + b"\r\n")
                time.sleep(1 / 30)
        except OSError:
            pass

    def log_message(self, *_):
        pass


@pytest.fixture
def camera(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = ThreadingHTTPServer(("127.0.0.1", 0), Camera)
    server.is_on, server.sent, server.height = True, 0, 600
    server.url = f"http://admin:s3cret@127.0.0.1:{server.server_port}/live?token=t0ken"
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    yield server
    server.is_on = False
    server.shutdown()
    server.server_close()


def test_a_live_camera_gives_its_newest_frame_and_may_come_back(camera, model):
    command = [POMONA, "detect", camera.url, "--model", model, "--json", "--out", "out"]
    command += ["--imgsz", "2560", "--threads", "1"]  # far slower than the camera
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    records = (json.loads(line) for line in process.stdout)
    try:
        first = [next(records) for _ in range(4)]
        assert all(record["fruits"] == [] for record in first)
        for before, after in zip(first, first[1:], strict=False):
            assert after["dropped"] == (after["width"] - before["width"]) / 2 - 1
            assert before["captured"] < after["captured"] <= time.time()
        assert sum(record["dropped"] for record in first[1:]) > 0

        camera.is_on = False
        lost = next(record for record in records if "fruits" not in record)
        assert lost["no_camera"]
        camera.is_on, camera.height = True, 300
        assert next(record for record in records if "fruits" in record)["height"] == 300
        process.send_signal(signal.SIGINT)
        errors = process.communicate(timeout=30)[1]
    finally:
        process.kill()
    assert process.returncode == 0
    assert frames_in("out/camera.mp4") >= 5
    written = errors + Path("out/detections.jsonl").read_text() + str(list(Path("out").iterdir()))
    assert "127.0.0.1" in written and "s3cret" not in written and "t0ken" not in written


def test_no_message_shows_a_password(camera, model):
    wrong = camera.url.replace("s3cret", "s3cret@wrong")
    for words, status in ((("count", wrong), 1), (("count", "a.mp4", wrong), 2)):
        errors = run_pomona(*words, "--model", model, "--json", status=status).stderr
        assert "127.0.0.1" in errors and "s3cret" not in errors and "wrong" not in errors
