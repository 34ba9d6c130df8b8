/** What is asked of a Redis address. It never shows the value, which may hold a password. */
export const REDIS_URL = "a URL such as redis://localhost:6379, with any password percent-encoded";

export const isRedisUrl = (text: string): boolean => URL.canParse(text) && /^rediss?:$/.test(new URL(text).protocol);

/** The server of a Redis URL, without any user or password. */
export function addressOf(redis: string): string {
  const { protocol, host } = new URL(redis);
  return `${protocol}//${host}`;
}
