// Where alerts go. A URL or a header may hold a secret, so no message here shows a value.

import { unescape as percentDecoded } from "node:querystring";
import * as v from "valibot";
import { show } from "../../base/errors.js";
import { Labels } from "./labels.js";
import { Name } from "./schema.js";

/** Each has a row in receivers/types.ts. */
export const RECEIVER_TYPES = ["slack", "alertmanager", "webhook"] as const;
const MAX_RECEIVERS = 100;
const NOT_A_URL = "expected an http or https URL";

const isHttpUrl = (url: string): boolean => /^https?:\/\//.test(url) && URL.canParse(url);

function areHeaders(headers: unknown): boolean {
  try {
    new Headers(headers as Record<string, string>);
    return !Array.isArray(headers) && Object.values(headers as object).every((value) => typeof value === "string");
  } catch {
    return false;
  }
}

export const HttpUrl = v.pipe(v.string(NOT_A_URL), v.check(isHttpUrl, NOT_A_URL));

const ReceiverConfig = v.strictObject(
  {
    type: v.picklist(RECEIVER_TYPES, `expected one of ${RECEIVER_TYPES.join(", ")}`),
    name: v.optional(Name),
    url: v.optional(HttpUrl),
    urlEnv: v.optional(v.pipe(v.string(), v.regex(/^\w+$/, "expected the name of an environment variable"))),
    headers: v.optional(v.custom<Record<string, string>>(areHeaders, "expected an object of header names and values")),
    models: v.optional(v.pipe(v.array(Name), v.minLength(1))),
    labels: v.optional(Labels),
  },
  'expected an object with a "type"',
);

export const ReceiversConfig = v.pipe(v.array(ReceiverConfig, "expected a list"), v.maxLength(MAX_RECEIVERS));

/** One place that alerts go to. */
export interface Receiver {
  /** What messages, `/metrics` and the state know it by. Unless it `isNamed`, it is its type and a number. */
  name: string;
  isNamed: boolean;
  type: (typeof RECEIVER_TYPES)[number];
  url: string;
  headers: Headers;
  /** Undefined for every model. */
  models?: string[];
  labels?: Labels;
}

function receiver(
  name: string,
  address: string,
  { type, name: own, headers: given, models, labels }: v.InferOutput<typeof ReceiverConfig>,
): Receiver {
  const [url, headers] = [new URL(address), new Headers(given)];
  // fetch refuses a URL that has these, so they go where a browser would put them.
  if ((url.username || url.password) && !headers.has("authorization"))
    headers.set(
      "authorization",
      `Basic ${Buffer.from(percentDecoded(`${url.username}:${url.password}`)).toString("base64")}`,
    );
  [url.username, url.password] = ["", ""];
  if (!headers.has("content-type")) headers.set("content-type", "application/json");
  return { name: own ?? name, isNamed: own !== undefined, type, url: url.href, headers, models, labels };
}

/** The receivers of a config, with their URLs read from the environment. */
export function receiversOf(configs: v.InferOutput<typeof ReceiversConfig>): Receiver[] {
  const receivers = configs.map((config, at) => {
    const { type, url, urlEnv } = config;
    const refuse = (problem: string): never => {
      throw new RangeError(`receivers.${at}: ${problem}.`);
    };
    if ((url === undefined) === (urlEnv === undefined)) refuse("expected one of url and urlEnv");
    const address =
      url ?? (process.env[urlEnv ?? ""]?.trim() || refuse(`the environment variable ${urlEnv} is not set`));
    if (!isHttpUrl(address)) refuse(`the environment variable ${urlEnv} does not hold an http or https URL`);
    return receiver(`${type} ${configs.slice(0, at + 1).filter((each) => each.type === type).length}`, address, config);
  });
  const names = receivers.map(({ name }) => name);
  const twice = receivers.findIndex(({ name }, at) => names.indexOf(name) < at);
  if (twice >= 0) throw new RangeError(`receivers.${twice}: the name ${show(receivers[twice].name)} is taken.`);
  return receivers;
}

/** Whether a receiver is told of a model's alerts. */
export const hears = ({ models }: Pick<Receiver, "models">, model: string): boolean => models?.includes(model) ?? true;
