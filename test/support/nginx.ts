import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { freePort, start, until } from "./processes.js";

/** Makes a self-signed certificate for a host name, and returns the paths of it and its key. */
export function certificateFor(name, folder) {
  const [key, certificate] = ["key.pem", "certificate.pem"].map((file) => join(folder, file));
  const subject = ["-subj", `/CN=${name}`, "-addext", `subjectAltName=DNS:${name}`];
  execFileSync(
    "openssl",
    ["req", "-x509", "-newkey", "rsa:2048", "-nodes", ...subject, "-keyout", key, "-out", certificate],
    { stdio: "ignore" },
  );
  return { key, certificate };
}

/** Starts nginx with one server, which has TLS if it is given a `name`. Returns its port. */
export async function startNginx(folder, locations, name = undefined) {
  const port = await freePort();
  const { key, certificate } = name ? certificateFor(name, folder) : {};
  const tls = name ? `ssl; ssl_certificate ${certificate}; ssl_certificate_key ${key}` : "";
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (kind) => `${kind}_temp_path ${join(folder, kind)};`,
  );
  const config = join(folder, "nginx.conf");
  writeFileSync(
    config,
    `daemon off; master_process off; pid ${join(folder, "pid")}; events {}
    http { access_log off; ${temporary.join(" ")} server { listen 127.0.0.1:${port} ${tls}; ${locations} } }`,
  );
  start("nginx", ["-p", folder, "-e", "stderr", "-c", config]);
  const answers = (resolve) => {
    const socket = connect(port, "127.0.0.1", () => resolve(socket.end())).on("error", () => resolve(false));
  };
  await until(() => new Promise(answers));
  return port;
}
