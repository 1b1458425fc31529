// The bundler gathers the stylesheets that views import.
declare module "*.css";
