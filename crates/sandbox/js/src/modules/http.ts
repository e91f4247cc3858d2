export { fetchThrough } from "../http/fetch.ts";
export { Headers } from "../http/headers.ts";
export { Response } from "../http/response.ts";
