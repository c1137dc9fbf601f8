"""Debian's WordPress, with a database and a web server of its own on 127.0.0.1."""

import json
import os
import shutil
import signal
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx2

from tests.worker.kafka.local import free_port, require, wait_for

SOURCE = Path("/usr/share/wordpress")
PLUGIN = Path(__file__).parents[3] / "deploy/wordpress/newsalign"
PASSWORD = "the administrator's password"

CONFIG = """<?php
define('DB_HOST', 'localhost:{folder}/db.socket');
define('DB_NAME', 'wordpress');
define('DB_USER', 'root');
define('DB_PASSWORD', '');
define('DB_CHARSET', 'utf8mb4');
define('WP_HOME', '{url}');
define('WP_SITEURL', '{url}');
define('WP_DEBUG', true);
define('WP_DEBUG_DISPLAY', false);
define('WP_DEBUG_LOG', '{folder}/php.log');
define('WP_ENVIRONMENT_TYPE', 'local');  // This allows application passwords without HTTPS.
define('DISABLE_WP_CRON', true);
define('WP_HTTP_BLOCK_EXTERNAL', true);
$table_prefix = 'wp_';
// No request or mail is even begun, unless it is for this machine.
$wp_filter['pre_http_request'][0][] = ['accepted_args' => 3, 'function' => fn ($_, $args, $url) =>
    parse_url($url, PHP_URL_HOST) === '127.0.0.1' ? false : new WP_Error('blocked', 'blocked')];
$wp_filter['pre_wp_mail'][0][] = ['accepted_args' => 0, 'function' => fn () => true];
require_once ABSPATH . 'wp-settings.php';
"""
# The tests' own PHP is run by the web server, which has WordPress compiled already.
RUNNER = """<?php
if (isset($_GET['install'])) {
    define('WP_INSTALLING', true);
    (new mysqli(null, 'root', '', null, null, __DIR__ . '/../db.socket'))
        ->query('CREATE DATABASE wordpress');
}
require __DIR__ . '/wp-load.php';
require ABSPATH . 'wp-admin/includes/upgrade.php';
echo json_encode(eval(file_get_contents('php://input')));
"""
INSTALL = """
wp_install('The Gazette', 'admin', 'admin@gazette.example', false, '', wp_slash($password));
foreach (get_posts(['post_type' => 'any']) as $post) wp_delete_post($post->ID, true);
update_option('show_avatars', 0);
"""


class WordPress:
    def __init__(self, folder):
        require("php", "mariadbd", *[] if SOURCE.exists() else ["wordpress"])
        self.folder, self.site, self._processes = folder, folder / "site", []
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        folder, site = self.folder, self.site
        (folder / "db").mkdir()
        # Without the tables of privileges, the database needs no installation.
        self._start(
            *("mariadbd", "--no-defaults", f"--datadir={folder}/db", "--skip-networking"),
            *(f"--socket={folder}/db.socket", "--skip-grant-tables", f"--user={os.getuid()}"),
            *("--skip-innodb", "--default-storage-engine=MyISAM"),
        )
        site.mkdir()
        for path in SOURCE.iterdir():  # PHP follows links to find its folder, so these are copied.
            if path.suffix == ".php":
                shutil.copy(path, site)
        shutil.copytree(SOURCE / "wp-admin", site / "wp-admin")
        (site / "wp-includes").symlink_to(SOURCE / "wp-includes")
        (site / "wp-content/plugins").mkdir(parents=True)
        (site / "wp-content/mu-plugins").mkdir()
        shutil.copytree(SOURCE / "wp-content/themes", site / "wp-content/themes")
        (site / "wp-config.php").write_text(CONFIG.format(folder=folder, url=self.url))
        (site / "run.php").write_text(RUNNER)
        self._start("php", "-S", f"127.0.0.1:{self.port}", "-t", site)
        wait_for(self._is_up, "PHP and MariaDB")
        self.php(INSTALL, "?install", password=PASSWORD)
        return self

    def __exit__(self, *_):
        for process in self._processes:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def _start(self, *command):
        with (self.folder / f"{command[0]}.out").open("w") as log:
            environment = os.environ | {"PHP_CLI_SERVER_WORKERS": "4"}
            options = {"stdout": log, "stderr": log, "env": environment, "process_group": 0}
            self._processes.append(subprocess.Popen(command, **options))

    def _is_up(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return (self.folder / "db.socket").exists()

    def php(self, code, query="", **values):
        """What the code returns. Each value becomes a variable."""
        given = json.dumps(values).encode().hex()
        code = f"extract(json_decode(hex2bin('{given}'), true)); {code}"
        response = httpx2.post(f"{self.url}/run.php{query}", content=code, timeout=120)
        assert response.is_success, self.log() + response.text
        return response.json()

    def log(self):
        path = self.folder / "php.log"
        return path.read_text() if path.exists() else ""

    def copy_plugin(self):
        shutil.copytree(PLUGIN, self.site / "wp-content/plugins/newsalign")
