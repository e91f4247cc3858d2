// What outlasts a run: read models, Artifacts and Records.
import type { Json, JsonObject, Timestamp } from "./values.ts";

export interface ReadModel {
  id: string;
  description: string;
  schema: JsonObject;
  scriptId: string;
}

export interface Row {
  key: string;
  stateVersion: number;
  data: Json;
}

export interface StoredItem {
  id: string;
  flowName: string;
  stageName: string;
  /** A listing leaves it out. */
  data?: Json;
  revision?: number;
  createdAt: Timestamp;
  updatedAt?: Timestamp;
}

export interface StoredPage {
  data: StoredItem[];
  nextCursor?: string;
}
