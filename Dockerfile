FROM debian:12-slim AS build
WORKDIR /src
COPY scripts/setup scripts/
RUN scripts/setup build package
COPY . .
# Each job takes about a gigabyte.
ARG CMAKE_BUILD_PARALLEL_LEVEL=4
RUN make CMAKE_ARGS=-DBUILD_TESTING=OFF && scripts/image-root build/plumb /image

FROM scratch AS runtime
COPY --from=build /image /
USER 65534:65534

# For a Deployment of upstream's that has no `command`, and so runs the image's entry point.
FROM runtime AS recommender
ENTRYPOINT ["/recommender"]

FROM runtime AS updater
ENTRYPOINT ["/updater"]

FROM runtime AS admission-controller
ENTRYPOINT ["/admission-controller"]

FROM runtime
ENTRYPOINT ["/plumb"]
CMD ["run"]
