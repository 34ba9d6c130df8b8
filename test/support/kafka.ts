// A real Apache Kafka broker on loopback. Maven fetches its jars on first use.

import { execFileSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Admin, Producer, stringSerializers } from "@platformatic/kafka";
import { freePort, ROOT, start } from "./processes.js";

const JARS = join(process.env.METRICFOLD_ENVS ?? `${ROOT}.cache`, "kafka");
const JAVA = ["-cp", `${JARS}/*`, "-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"];

function fetchJars() {
  if (existsSync(join(JARS, "complete"))) return;
  const pom = `${ROOT}test/support/kafka-pom.xml`;
  execFileSync("mvn", ["-q", "-B", "-f", pom, "dependency:copy-dependencies", `-DoutputDirectory=${JARS}`]);
  writeFileSync(join(JARS, "complete"), "");
}

/**
 * Starts a broker in a folder. `listeners` maps further listeners' names to their protocols, and `users` get SCRAM
 * passwords. `restart` kills it and starts it again.
 */
export async function startKafka(folder, { listeners = {}, settings = {}, users = [] } = {}) {
  fetchJars();
  const protocols = { PLAIN: "PLAINTEXT", ...listeners, CONTROLLER: "PLAINTEXT" };
  const addresses = {};
  for (const name of Object.keys(protocols)) addresses[name] = `127.0.0.1:${await freePort()}`;
  const list = (values, mark) => Object.entries(values).map((pair) => pair.join(mark));
  const properties = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "controller.quorum.voters": `1@${addresses.CONTROLLER}`,
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "PLAIN",
    listeners: list(addresses, "://"),
    "listener.security.protocol.map": list(protocols, ":"),
    "log.dirs": join(folder, "data"),
    "log.retention.ms": -1,
    "auto.create.topics.enable": false,
    "broker.session.timeout.ms": 2000,
    "broker.heartbeat.interval.ms": 300,
    "offsets.topic.replication.factor": 1,
    "offsets.topic.num.partitions": 1,
    "group.initial.rebalance.delay.ms": 0,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "transaction.state.log.num.partitions": 1,
    ...settings,
  };
  const file = join(folder, "server.properties");
  writeFileSync(file, list(properties, "=").join("\n"));
  const scram = users.flatMap((user) => ["--add-scram", user]);
  const format = ["kafka.tools.StorageTool", "format", "-t", "bWV0cmljZm9sZC10ZXN0cw", "-c", file, ...scram];
  execFileSync("java", [...JAVA, ...format], { stdio: "pipe" });

  const run = async () => {
    const broker = start("java", [...JAVA, "kafka.Kafka", file]);
    broker.isLasting = true;
    await broker.waitFor(/Kafka Server started/);
    return broker;
  };
  let broker = await run();
  const options = { clientId: "test", bootstrapBrokers: [addresses.PLAIN], retries: 20, retryDelay: 250 };
  const clients = [];
  const kept = (client) => clients[clients.push(client) - 1];
  return {
    addresses,
    options,
    admin: kept(new Admin(options)),
    producer: (more) => kept(new Producer({ ...options, serializers: stringSerializers, ...more })),
    signal: (name) => broker.child.kill(name),
    async restart() {
      await broker.stop();
      broker = await run();
    },
    async stop() {
      await Promise.allSettled(clients.map((client) => client.close()));
      await broker.stop();
    },
  };
}
