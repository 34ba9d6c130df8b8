import { randomUUID } from "node:crypto";
import type { Redis } from "ioredis";
import { digest } from "../accumulators/shared/digest.js";
import type { Flow } from "./flow.js";
import type { JobResult } from "./protocol.js";

/** How long a coordinator that has died keeps the lead. */
const LEASE = 3000;
/** How long a result stays for a coordinator that has died while it waited. */
const RESULT_STAYS = 60_000;

// The keys are the leader's name, and a hash that has, for each coordinator that waits, "" and then the result.
const CLAIM = `
local result = redis.call("HGET", KEYS[2], ARGV[1])
if result and result ~= "" then return result end
if (redis.call("GET", KEYS[1]) or ARGV[1]) == ARGV[1] then
  redis.call("SET", KEYS[1], ARGV[1], "PX", ${LEASE})
  redis.call("HDEL", KEYS[2], ARGV[1])
  return 1
end
redis.call("HSET", KEYS[2], ARGV[1], "")
redis.call("PEXPIRE", KEYS[2], ${RESULT_STAYS})
return 0`;
const LEAVE = `
redis.call("HDEL", KEYS[2], ARGV[1])
if redis.call("GET", KEYS[1]) == ARGV[1] then redis.call("DEL", KEYS[1]) end
if ARGV[3] == "" then return end
for _, name in ipairs(redis.call("HKEYS", KEYS[2])) do
  if name:sub(1, #ARGV[2]) == ARGV[2] then redis.call("HSET", KEYS[2], name, ARGV[3]) end
end`;

/** Of the coordinators that are given one run at the same time, one leads it, and hands the others its result. */
export class Lead {
  private readonly keys: string[];
  /** A result is handed only to those who found the same files. */
  private readonly input: string;
  private readonly name: string;
  private hasLeft = false;

  constructor(
    private readonly client: Redis,
    { queue, id, files }: Flow,
  ) {
    this.keys = ["leader", "waiting"].map((key) => `bull:${queue}:${id}-${key}`);
    this.input = digest(files);
    this.name = `${this.input} ${randomUUID()}`;
  }

  /** Takes or keeps the lead, and says whether it has it. Once another has finished the run, this gives the result. */
  async claim(): Promise<boolean | JobResult> {
    if (this.hasLeft) return false;
    const answer = await this.client.eval(CLAIM, this.keys.length, ...this.keys, this.name);
    return typeof answer === "string" ? JSON.parse(answer) : answer === 1;
  }

  /** With no result, one of those that wait takes the run over. */
  async leave(result?: JobResult): Promise<void> {
    this.hasLeft = true;
    const text = result ? JSON.stringify(result) : "";
    await this.client.eval(LEAVE, this.keys.length, ...this.keys, this.name, this.input, text);
  }
}
