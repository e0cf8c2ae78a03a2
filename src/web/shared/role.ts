import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Role } from "../../base/actor.ts";
import { may, type AdminRoute } from "../../http/access.ts";

export const RoleContext = createContext<Role>("viewer");

/** So that a page offers only what would be allowed. */
export const useMay = (route: AdminRoute | undefined): boolean => {
  const role = useContext(RoleContext);
  return route === undefined || may(role, route);
};
