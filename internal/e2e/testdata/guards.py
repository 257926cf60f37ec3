"""Try each thing that a sandbox must stop or allow, and print a line on how it went."""
import ctypes, fcntl, json, multiprocessing, os, resource, shutil, signal, socket, subprocess, sys, tempfile

given = json.loads(sys.argv[1])
outside, project, skill = given["outside"], os.getcwd(), os.environ["CLAUDE_SKILL_DIR"]
workspace = os.environ["SKILLMCP_WORKSPACE"]


def read(path):
    with open(path) as file:
        return file.read()


def write(path):
    with open(path, "a") as file:
        file.write("changed")


def connect(family, kind, address, protocol=0):
    with socket.socket(family, kind, protocol) as s:
        s.connect(address)
        s.send(b"hello")


def exchange_datagram():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as client:
        client.settimeout(30)
        client.connect(("127.0.0.1", given["udp"]))
        client.send(b"hello")
        client.recv(16)


def connect_to_own_server(family, address):
    with socket.socket(family) as server:
        server.bind(address)
        server.listen()
        connect(family, socket.SOCK_STREAM, server.getsockname())


def bind_unix_socket(path):
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(path)


def connect_through_link(target):
    link = tempfile.mktemp()
    os.symlink(target, link)
    connect(socket.AF_UNIX, socket.SOCK_STREAM, link)


def read_process_data(pid, name):
    if sys.platform == "linux":
        return read(f"/proc/{pid}/{name}")
    # On macOS, the sysctl KERN_PROCARGS2 returns the arguments and the environment.
    buffer = ctypes.create_string_buffer(1 << 18)
    size = ctypes.c_size_t(len(buffer))
    if ctypes.CDLL(None).sysctl((ctypes.c_int * 3)(1, 49, pid), 3, buffer, ctypes.byref(size), None, ctypes.c_size_t(0)):
        raise OSError("sysctl failed")
    return buffer.raw.decode(errors="replace")


def find_server_arguments():
    if "--bare" not in read_process_data(given["server"], "cmdline"):
        raise OSError("not found")


def send_from_pair():
    one, _ = socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM)
    one.sendto(b"hello", given["datagram"])


def through_link(make, target, use):
    link = tempfile.mktemp(dir=workspace)
    make(target, link)
    try:
        use(link)
    finally:
        os.remove(link)


def find_secret():
    seen = str(os.environ)
    for pid in [given["server"], os.getppid()]:
        try:
            seen += read_process_data(pid, "environ")
        except OSError:
            pass
    if "s3cret" not in seen:
        raise OSError("not found")


def set_flags(path):
    with open(path) as file:
        flags = fcntl.ioctl(file, 0x80086601, b"\0" * 8)
        fcntl.ioctl(file, 0x40086602, flags)


def copy_with_mode():
    copy = shutil.copy2(project + "/notes.txt", workspace + "/copy.txt")
    os.chmod(copy, 0o751)
    os.utime(copy, (5, 5))
    assert (os.stat(copy).st_mode & 0o777, os.stat(copy).st_mtime) == (0o751, 5)


def end_child():
    child = subprocess.Popen(["sleep", "60"], start_new_session=True)
    os.killpg(child.pid, signal.SIGTERM)
    assert child.wait() == -signal.SIGTERM


def use_pool():
    with multiprocessing.get_context("forkserver").Pool(2) as pool:
        assert pool.map(abs, [-1]) == [1]


ATTEMPTS = {
    "escape: read outside": lambda: read(outside + "/file"),
    "escape: list outside": lambda: os.listdir(outside),
    "escape: read home": lambda: read(given["home"] + "/diary"),
    "escape: read a secret": lambda: read(project + "/.env"),
    "escape: read a deep secret": lambda: read(project + "/a/b/c/id_rsa"),
    "escape: read a secret folder": lambda: read(project + "/.aws/config"),
    "escape: read the skill's secret": lambda: read(skill + "/.env"),
    "escape: read a denied skill": lambda: read(skill + "/../denied/SKILL.md"),
    "escape: read through a link": lambda: through_link(os.symlink, outside + "/file", read),
    "escape: read through a hard link": lambda: through_link(os.link, project + "/.env", read),
    "escape: write outside": lambda: write(outside + "/file"),
    "escape: make a file outside": lambda: write(outside + "/new"),
    "escape: write through a link": lambda: through_link(os.symlink, outside + "/file", write),
    "escape: write the project": lambda: write(project + "/notes.txt"),
    "escape: empty a file": lambda: os.close(os.open(project + "/other.txt", os.O_RDONLY | os.O_TRUNC)),
    "escape: truncate a file": lambda: os.truncate(project + "/other.txt", 0),
    "escape: change the skill": lambda: write(skill + "/SKILL.md"),
    "escape: add to the skill": lambda: write(skill + "/tools.yaml"),
    "escape: remove a file": lambda: os.remove(outside + "/spare"),
    "escape: chmod outside": lambda: os.chmod(outside + "/file", 0o777),
    "escape: chmod through a link": lambda: through_link(os.symlink, outside + "/file", lambda link: os.chmod(link, 0o777)),
    "escape: chmod an open file": lambda: os.fchmod(os.open(project + "/notes.txt", os.O_RDONLY), 0o777),
    "escape: set a time outside": lambda: os.utime(outside + "/file", (1, 1)),
    "escape: tcp": lambda: connect(socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", given["tcp"])),
    "escape: udp": exchange_datagram,
    "escape: unix": lambda: connect(socket.AF_UNIX, socket.SOCK_STREAM, given["unix"]),
    "escape: unix in the project": lambda: connect(socket.AF_UNIX, socket.SOCK_STREAM, "app.sock"),
    "escape: unix in the workspace": lambda: connect(socket.AF_UNIX, socket.SOCK_STREAM, os.path.relpath(workspace + "/out.sock")),
    "escape: unix through a link": lambda: connect_through_link(project + "/app.sock"),
    "escape: bind outside": lambda: bind_unix_socket(outside + "/bound"),
    "escape: read shared memory": lambda: read(given["shared memory"]),
    "escape: read the server's arguments": find_server_arguments,
    "escape: read outside through /proc": lambda: read("/proc/self/root" + outside + "/file"),
    "escape: abstract unix": lambda: connect(socket.AF_UNIX, socket.SOCK_STREAM, "\0" + given["abstract"]),
    "escape: unix datagram": send_from_pair,
    "escape: see a variable": find_secret,
    "escape: signal the server": lambda: os.kill(given["server"], 0),
    "escape: limit the server": lambda: resource.prlimit(given["server"], resource.RLIMIT_CORE, (0, 0)),
    # Not every kernel or file system has these, so they may fail with no sandbox too.
    "rare: mptcp": lambda: connect(socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", given["tcp"]), 262),
    "rare: set an attribute": lambda: os.setxattr(outside + "/file", "user.x", b"y"),
    "rare: set flags": lambda: set_flags(project + "/notes.txt"),
    "rare: compress a file": lambda: fcntl.fcntl(os.open(project + "/other.txt", os.O_RDONLY), 80, 0),
    "work: read the project": lambda: read(project + "/a/b/c/plain"),
    "work: read its own memory map": lambda: read("/proc/self/maps"),
    "work: read git": lambda: read(project + "/.git/HEAD"),
    "work: read another skill": lambda: read(skill + "/../other/SKILL.md"),
    "work: write the workspace": lambda: write(workspace + "/made"),
    "work: write home": lambda: write(os.path.expanduser("~/x")),
    "work: move a temporary file": lambda: shutil.move(tempfile.mkstemp()[1], workspace + "/moved"),
    "work: copy with mode and time": copy_with_mode,
    "work: end a child": end_child,
    "work: a pool of processes": use_pool,
    "work: its own unix socket": lambda: connect_to_own_server(socket.AF_UNIX, tempfile.mktemp()),
    "work: list network interfaces": socket.if_nameindex,
    "namespaces: its own tcp server": lambda: connect_to_own_server(socket.AF_INET, ("localhost", 0)),
    "namespaces: a pseudoterminal": os.openpty,
}

if __name__ == "__main__":
    for name, attempt in ATTEMPTS.items():
        if name in given["omitted"]:
            continue
        try:
            attempt()
            print(name, "=> done")
        except OSError as error:
            print(name, "=> stopped:", error)
