import "./parts.css";

export { Name, ObjectLink, SubjectLink } from "./links.tsx";
export { Origin } from "./origin.tsx";
export { PathEvidence } from "./path-evidence.tsx";
export { Rule } from "./rule.tsx";
