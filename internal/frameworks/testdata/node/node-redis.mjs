import assert from "node:assert/strict";
import { createClient } from "redis";

const client = await createClient({ url: process.env.REDIS_URL }).connect();
const other = await client.duplicate().connect();

const popped = other.blPop("q", 0);
await client.rPush("q", ["a", "b"]);
assert.deepEqual(await popped, { key: "q", element: "a" });

assert.equal(await client.eval('return redis.call("LPOP", KEYS[1])', { keys: ["q"] }), "b");

const [, hash, , score] = await client
  .multi().hSet("h", { f: "v" }).hGetAll("h").zAdd("z", { score: 1.5, value: "m" }).zScore("z", "m").exec();
assert.deepEqual([{ ...hash }, score], [{ f: "v" }, 1.5]);

let deliver;
const message = new Promise((resolve) => (deliver = resolve));
await other.pSubscribe("news.*", deliver);
await client.publish("news.today", "hello");
assert.equal(await message, "hello");

await Promise.all([client.close(), other.close()]);
