// `node peer.mjs ACTION JSON` prints the headers that a sender would sign with, or the payload that a receiver accepts.
import { generateKeyPairSync, sign as signBytes } from "node:crypto";
import { sign } from "@octokit/webhooks-methods";
import { Webhook } from "standardwebhooks";
import Stripe from "stripe";

const { secret, id, body, age = 0, headers } = JSON.parse(process.argv[3]);
const seconds = Math.floor(Date.now() / 1000) - age;
const standard = (signature) => ({ "webhook-id": id, "webhook-timestamp": `${seconds}`, "webhook-signature": signature });

const actions = {
  github: async () => ({ "X-Hub-Signature-256": await sign(secret, body), "X-GitHub-Delivery": id, "X-GitHub-Event": "paid" }),
  stripe: () => ({ "Stripe-Signature": Stripe.webhooks.generateTestHeaderString({ payload: body, secret, timestamp: seconds }) }),
  standard: () => standard(new Webhook(secret).sign(id, new Date(seconds * 1000), body)),
  // The library has no asymmetric signatures, so this follows the specification. The key goes in a header of its own.
  asymmetric() {
    const { publicKey, privateKey } = generateKeyPairSync("ed25519");
    const signature = signBytes(null, Buffer.from(`${id}.${seconds}.${body}`), privateKey).toString("base64");
    const key = Buffer.from(publicKey.export({ format: "jwk" }).x, "base64url").toString("base64");
    return { ...standard(`v1a,${signature}`), key: `whpk_${key}` };
  },
  verify: () => new Webhook(secret).verify(body, headers),
};
console.log(JSON.stringify(await actions[process.argv[2]]()));
