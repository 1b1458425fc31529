import "./parts.css";

export { Origin, Rule } from "./facts.tsx";
export { Name, ObjectLink, SubjectLink } from "./links.tsx";
export { PathEvidence } from "./path-evidence.tsx";
